"""A tool's name that the target rejects is found, refused, and changed only by a repair."""

import pytest

import chatcodec
from chatcodec import Edits, LossError, assistant, user
from chatcodec.model import Conversation, Tool
from tests.support.histories import call, result

STRICT = [
    "anthropic",
    "openai@request",
    "openai@finetune",
    "openai-functions@request",
    "openai-responses@request",
]


def declaring(name, *messages):
    return Conversation(messages or (user("Tide?"),), tools=(Tool("ok"), Tool(name)))


@pytest.mark.parametrize(
    ("target", "name"), [*((target, "sea.tide") for target in STRICT), ("gemini", "1st")]
)
def test_a_declared_name_is_found_refused_and_once_allowed_kept(target, name):
    history = declaring(name)
    assert [(each.code, each.path) for each in chatcodec.check(history, target)] == [
        ("declared-name", "$.tools[1]")
    ]
    with pytest.raises(LossError) as refusal:
        chatcodec.encode(history, target)
    assert [(loss.code, loss.path) for loss in refusal.value.losses] == [("tool-name", "$.tools[1].name")]
    assert chatcodec.decode(chatcodec.encode(history, target, "tool-name").data).tools[1].name == name


@pytest.mark.parametrize(
    ("target", "old", "new"),
    [*((target, "sea.tide", "sea_tide") for target in STRICT), ("gemini", "1st", "_1st")],
)
def test_a_repair_renames_definition_call_and_result_alike(target, old, new):
    history = declaring(old, user("Tide?"), assistant(call("c", old)), result("c", name=old), user("Thanks."))
    done = chatcodec.convert(chatcodec.encode(history, "canonical").data, target, edits=Edits(repair=True))
    edited = done.conversation
    assert (edited.tools[1].name, edited[1].parts[0].name, edited[2].name) == (new, new, new)
    assert [(change.code, change.path) for change in done.changes] == [
        ("declared-name", "$.tools"),
        ("tool-name", "$.messages[1]"),
    ]
    assert chatcodec.check(edited, target) == []


@pytest.mark.parametrize(
    ("target", "name", "lost"),
    [
        ("openai-responses", "sea.tide", True),
        ("gemini", "sea tide", True),
        ("gemini", "sea.tide", False),
        ("anthropic", "t" * 201, True),
        ("anthropic", "sea.tide", False),
    ],
)
def test_the_name_of_a_call_is_held_to_the_providers_rule(target, name, lost):
    losses = chatcodec.encode([user("Tide?"), assistant("Wait.", call("c", name))], target, "all").losses
    assert [(loss.code, loss.path) for loss in losses] == [
        ("tool-name", "$.messages[1].parts[1].name")
    ] * lost


@pytest.mark.parametrize("dialect", ["anthropic", "gemini", "openai@request", "openai-responses@request"])
def test_its_own_dialect_keeps_any_name(dialect):
    history = declaring("a b", user("Tide?"), assistant(call("c", "a b")))
    document = chatcodec.encode(history, dialect, "all").value
    back = chatcodec.convert(document, dialect.partition("@")[0])
    assert (back.value, back.losses) == (document, ())


def requests_choosing(name):
    asked = [{"role": "user", "content": "Tide?"}]
    function, flat = {"type": "function", "function": {"name": name}}, {"type": "function", "name": name}
    chat = {"messages": asked, "tools": [function]}
    responses = {"input": asked, "tools": [flat]}
    contents = {"contents": [{"role": "user", "parts": [{"text": "Tide?"}]}]}
    declared = {"tools": [{"functionDeclarations": [{"name": name}]}]}
    allowed = {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [function]}}
    calling = {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": [name]}}
    snake = {"function_calling_config": {"mode": "ANY", "allowed_function_names": [name]}}
    schema = {"name": name, "input_schema": {"type": "object"}}
    custom = {"type": "custom", "custom": {"name": name}}
    used = [
        {
            "role": "assistant",
            "tool_calls": [{**custom, "id": "c", "custom": {"name": name, "input": "now"}}],
        },
        {"role": "tool", "tool_call_id": "c", "content": "Low."},
    ]
    return [
        ("openai", {"messages": asked + used, "tools": [custom], "tool_choice": custom}),
        ("openai", {**chat, "tool_choice": function}),
        ("openai", {**chat, "tool_choice": allowed}),
        ("openai", {"messages": asked, "functions": [{"name": name}], "function_call": {"name": name}}),
        ("openai-responses", {**responses, "tool_choice": flat}),
        ("openai-responses", {**responses, "tool_choice": {"type": "allowed_tools", "tools": [flat]}}),
        ("openai-responses", {**responses, "tool_choice": {"type": "mcp", "name": "sea tide"}}),
        ("anthropic", {"messages": asked, "tools": [schema], "tool_choice": {"type": "tool", "name": name}}),
        ("gemini", {**contents, **declared, "toolConfig": calling}),
        ("gemini", {**contents, "config": {**declared, "tool_config": snake}}),
    ]


@pytest.mark.parametrize(
    ("before", "after"), list(zip(requests_choosing("sea tide"), requests_choosing("sea_tide"), strict=True))
)
def test_a_repair_renames_the_tool_in_the_requests_choice_too(before, after):
    dialect, request = before
    assert chatcodec.convert(request, dialect, dialect, edits=Edits(repair=True)).value == after[1]
