"""Law 5, and the quick routes against the plain one."""

import pytest

import chatcodec
from chatcodec.model import ChatcodecError, jsontext
from tests.properties.dice import for_dice
from tests.properties.documents import DIALECTS, TARGETS, readable

each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def outcome(action, *arguments, **options):
    try:
        result = action(*arguments, **options)
    except ChatcodecError as error:
        return type(error), str(error)
    return result if isinstance(result, str) else (result.data, result.losses)


def scribble(value):
    """Change every list and dict in a value."""
    if isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            scribble(item)
        value.clear()


def by_way_of_the_model(data, target, source):
    return chatcodec.encode(chatcodec.decode(data, source), target, "all")


@each_dialect
@for_dice(20)
def test_convert_gives_what_decode_and_encode_give(dialect, dice):
    document, _ = readable(dice, dialect)
    data = jsontext.dumps(document)
    source = dice.pick(None, dialect)
    for target in (dialect, *dice.some(lambda: dice.pick(*TARGETS), 2, 2)):
        expected = outcome(by_way_of_the_model, data, target, source)
        for given in (data, data.decode(), document):
            assert outcome(chatcodec.convert, given, target, source, "all") == expected, target


@each_dialect
@for_dice(20)
def test_every_route_detects_the_same_dialect(dialect, dice):
    document, _ = readable(dice, dialect)
    data = jsontext.dumps(document)
    # Reading with spelling never takes the typed route.
    expected = outcome(lambda: chatcodec.codec.read(data)[0])
    for given in (data, data.decode(), document):
        assert outcome(chatcodec.detect, given) == expected


@each_dialect
@for_dice(12)
def test_the_input_is_neither_changed_nor_shared(dialect, dice):
    document, _ = readable(dice, dialect)
    data = jsontext.dumps(document)
    target = dice.pick(dialect, *TARGETS)
    conversation = chatcodec.decode(document, dialect)
    canonical = chatcodec.encode(conversation, "canonical").data
    first = chatcodec.encode(conversation, target, "all")
    converted = chatcodec.convert(document, target, dialect, "all")
    items = converted.items
    assert jsontext.dumps(document) == data

    scribble(document)
    scribble(first.value)
    assert converted.items == items
    assert chatcodec.encode(conversation, "canonical").data == canonical
    again = chatcodec.encode(conversation, target, "all")
    assert (again.data, again.losses) == (first.data, first.losses)
