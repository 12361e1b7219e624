"""Whatever the input, the only error is a ChatcodecError of one line, and what is written is JSON."""

from decimal import Decimal

import pytest
from hypothesis import assume

import chatcodec
from chatcodec.dialects.pieces import RESPONSE, forms_of, is_spoken_by_model
from chatcodec.dialects.registry import lookup
from chatcodec.model import ChatcodecError, jsontext
from tests.properties.dice import for_dice
from tests.properties.documents import DIALECTS, TARGETS, assert_same, document, readable

each_dialect = pytest.mark.parametrize("dialect", DIALECTS)
_ODD_VALUES = (
    None,
    "",
    [],
    {},
    0,
    -1,
    True,
    False,
    1.5,
    Decimal("1E+400"),
    10**30,
    "x",
    [None],
    [[]],
    [{}],
    [""],
)


def keys_of(value):
    return value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()


def places(value):
    """Every (container, key) in a value."""
    return [place for key in keys_of(value) for place in ((value, key), *places(value[key]))]


def mutate(dice, value, donor):
    """Change a few places, with odd values and with pieces of a second document."""
    for _ in range(dice.pick(1, 1, 2, 4)):
        found = places(value)
        if not found:
            break
        parent, key = dice.among(found)
        other, other_key = dice.among(dice.pick(found, places(donor) or found))
        piece = jsontext.copy(other[other_key])
        match dice.pick("odd", "piece", "delete", "key", "namesake"):
            case "odd":
                parent[key] = jsontext.copy(dice.pick(*_ODD_VALUES))
            case "piece":
                parent[key] = piece
            case "delete":
                del parent[key]
            case "key" if isinstance(parent, dict):
                parent[str(other_key)] = piece
            case _:
                namesakes = [each[key] for each, name in found + places(donor) if name == key]
                parent[key] = jsontext.copy(dice.among(namesakes))
    return value


def misplace_pockets(dice, conversation, donor, dialect):
    """Give a few nodes forms from elsewhere, and patches and extras at any key that the dialect has."""
    nodes = [conversation, *conversation["messages"], *conversation.get("tools", ())]
    nodes += [part for message in conversation["messages"] for part in message.get("parts", ())]
    forms = [form for parent, key in places([conversation, donor]) if key == "forms" for form in parent[key]]
    wire = document(dice, dialect)
    paths = [path[dice.pick(0, 1, 2) :] for path in paths_in(wire)] or [()]
    for _ in range(dice.pick(1, 2, 4)):
        node, path, value = dice.among(nodes), dice.among(paths), dice.pick(*_ODD_VALUES)
        spelling = node.setdefault("spelling", {"dialect": dialect})
        match dice.pick("form", "patch", "extra"):
            case "form":
                spelling.setdefault("forms", []).append(dice.among(forms or ["list"]))
            case "patch":
                spelling.setdefault("patches", []).append(
                    {"path": path, "value": value, "absent": dice.chance(0.3)}
                )
            case _:
                keys = [key for key in path if isinstance(key, str)]
                family = lookup(dialect).dialect.family
                node.setdefault("extras", []).append({"dialect": family, "path": keys, "value": value})


def paths_in(value):
    return [(key, *path) for key in keys_of(value) for path in ((), *paths_in(value[key]))]


def convert_or_refuse(dice, data, named, dialect):
    for source, target in ((None, dialect), (named, dialect), (named, dice.pick(*TARGETS))):
        try:
            result = chatcodec.convert(
                data, target, source, dice.pick("all", "all", ()), record=dice.chance(0.2)
            )
        except ChatcodecError as error:
            assert len(str(error).splitlines()) == 1
        else:
            for written in (result.data, *result.items):
                jsontext.loads(written)
            assert len(result.losses) == len(result.loss_codes)


@each_dialect
@for_dice(30)
def test_a_damaged_document_is_converted_or_refused(dialect, dice):
    damaged = mutate(dice, document(dice, dialect), document(dice, dice.pick(dialect, *DIALECTS)))
    convert_or_refuse(dice, dice.pick(damaged, jsontext.dumps(damaged)), dialect, dialect)


@each_dialect
@for_dice(25)
def test_a_damaged_document_that_is_read_comes_back(dialect, dice):
    damaged = mutate(dice, document(dice, dialect), document(dice, dialect))
    try:
        detected, conversation = chatcodec.codec.read(damaged)
    except ChatcodecError:
        return
    # Canonical JSON leaves out every default, so it has one spelling only.
    assume(detected != "canonical")
    # A response in which a user speaks is none, so it is written as a history.
    assume(RESPONSE not in forms_of(conversation) or is_spoken_by_model(conversation.messages))
    # Where a format fixes the number, true comes back as 1 and false as 0.
    assume(not any(key in ("lc", "index") and type(parent[key]) is bool for parent, key in places(damaged)))
    assert_same(chatcodec.encode(conversation, detected).data, damaged)


@each_dialect
@for_dice(30)
def test_damaged_canonical_json_is_converted_or_refused(dialect, dice):
    """It may hold any extras, forms and patches on any node, which no reader would have put there."""
    ours, donor = (
        jsontext.loads(chatcodec.encode(readable(dice, dialect)[1], "canonical").data) for _ in "ab"
    )
    if dice.chance(0.6):
        misplace_pockets(dice, ours, donor, dialect)
    else:
        mutate(dice, ours, donor)
    convert_or_refuse(dice, jsontext.dumps(ours), "canonical", dialect)
