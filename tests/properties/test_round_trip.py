"""Law 1: a document comes back as it was, through the model and never by replaying the source."""

import json

import msgspec
import pytest
from hypothesis import assume
from msgspec.structs import replace

import chatcodec
from chatcodec.model import AssistantChunk, DecodeError, Node
from tests.properties.dice import for_dice, tokens_in
from tests.properties.documents import DIALECTS, assert_same, readable, within

each_dialect = pytest.mark.parametrize("dialect", DIALECTS)
_EDITED_FIELDS = ("text", "arguments", "name", "id", "call_id")


def edited(value, old, new):
    """The value with a word replaced in every text, name and id, as a program that redacts would."""
    if isinstance(value, tuple):
        return tuple(edited(item, old, new) for item in value)
    if not isinstance(value, Node):
        return value
    fields = msgspec.structs.asdict(value)
    changes = {
        name: item.replace(old, new)
        if name in _EDITED_FIELDS and isinstance(item, str)
        else edited(item, old, new)
        for name, item in fields.items()
    }
    return replace(value, **changes)


@each_dialect
@for_dice(50)
def test_a_document_comes_back_through_canonical_json(dialect, dice):
    document, conversation = readable(dice, dialect)
    direct = chatcodec.encode(conversation, dialect)
    assert_same(direct.data, document)
    assert not direct.losses

    canonical = chatcodec.encode(conversation, "canonical").data
    assert_same(chatcodec.convert(canonical, dialect).data, document)
    json.loads(canonical, parse_constant=lambda name: pytest.fail(f"{name} is no strict JSON"))

    for node in within(conversation, Node):
        patches = node.spelling.patches if node.spelling else ()
        assert not tokens_in(node.spelling and node.spelling.forms)
        assert not [
            patch
            for patch in patches
            if tokens_in([patch.path, patch.value]) and not _is_derived(node, patch)
        ]


def _is_derived(node, patch):
    """Whether LangChain makes this place from others. A patch may copy it, and any edit voids that patch."""
    from_chunks = type(node) is AssistantChunk and not {"tool_calls", "invalid_tool_calls"}.isdisjoint(
        patch.path
    )
    # Whether an object is escaped follows from its keys, and that counts those whose value is null.
    return from_chunks or "__lc_escaped__" in ascii(patch)


@each_dialect
@for_dice(15)
def test_a_document_comes_back_in_the_dialect_that_was_detected(dialect, dice):
    document, _ = readable(dice, dialect)
    try:
        detected = chatcodec.detect(document)
    except DecodeError as error:
        assume("would read this differently" not in error.reason)
        raise
    assert_same(chatcodec.convert(document, detected).data, document)


@each_dialect
@for_dice(20)
def test_an_edit_leaves_the_old_value_nowhere(dialect, dice):
    _, conversation = readable(dice, dialect)
    nodes = list(within(conversation, Node))
    words = tokens_in([getattr(node, name, None) for node in nodes for name in _EDITED_FIELDS])
    for old in sorted(words)[:: dice.pick(2, 3)]:
        written = tokens_in(chatcodec.encode(edited(conversation, old, "tok0x"), dialect).data)
        assert old not in written, old
        assert "tok0x" in written, old
