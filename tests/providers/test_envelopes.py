"""Telling the providers' documents apart, and writing them back after an edit."""

import json

import pytest
from msgspec.structs import replace

import chatcodec
from chatcodec.model import DecodeError, SystemMessage, Text, UserMessage

HI = {"role": "user", "content": "Hi"}
LISTED = {"role": "user", "content": [{"type": "text", "text": "Hi"}]}
RESULT = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "4"}]}
ITEM = {"type": "message", "role": "user", "content": "Hi"}
CONTENT = {"role": "model", "parts": [{"text": "Hi"}]}
RESPONSES = [
    {"type": "message", "role": "assistant", "content": LISTED["content"], "stop_reason": "end_turn"},
    {"candidates": [{"content": CONTENT, "finishReason": "STOP"}], "responseId": "r1"},
    {"object": "response", "output": [ITEM | {"role": "assistant"}], "model": "m", "created_at": 1},
]


@pytest.mark.parametrize(
    ("document", "dialect"),
    [
        ([HI], "openai"),
        ([LISTED], "openai"),
        ({"model": "m", "max_tokens": 5, "messages": [LISTED]}, "openai"),
        ({"system": "a", "messages": [{"role": "tool", "tool_call_id": "c1", "content": "4"}]}, "openai"),
        ({"system": "a", "messages": [HI]}, "anthropic"),
        ({"messages": [HI], "tools": [{"name": "f", "input_schema": {}}]}, "anthropic"),
        ([HI, RESULT], "anthropic"),
        ({"id": "a", "request": {"messages": [HI]}}, "openai"),
        ({"id": "a", "request": {"system": "a", "messages": [HI]}}, "anthropic"),
        ({"id": "a", "request": {"contents": [CONTENT]}}, "gemini"),
        ({"id": "a", "request": {"input": [ITEM]}}, "openai-responses"),
        ({"id": "a", "messages": [CONTENT]}, "gemini"),
        ({"input": [HI]}, "openai-responses"),
        ([ITEM], "openai-responses"),
        ([{"role": "user", "content": [{"type": "input_audio", "audio_url": "a"}]}], "openai-responses"),
    ],
)
def test_text_and_parsed_input_are_detected_and_read_alike(document, dialect):
    routes = [chatcodec.codec.read(data, spelling=False) for data in (json.dumps(document), document)]
    assert routes[0] == routes[1]
    assert routes[0][0] == dialect
    assert chatcodec.convert(json.dumps(document), dialect).value == document


@pytest.mark.parametrize(
    "document",
    [
        {"instruction": "Add.", "input": "1, 2", "output": "3"},
        [{"id": "m1", "role": "user", "parts": [{"type": "text", "text": "Hi"}]}],
    ],
    ids=["data set", "tagged parts"],
)
def test_a_format_with_the_same_keys_is_refused(document):
    with pytest.raises(DecodeError):
        chatcodec.decode(document)


@pytest.mark.parametrize("response", RESPONSES, ids=["anthropic", "gemini", "openai-responses"])
def test_a_response_that_has_grown_is_written_as_a_history(response):
    dialect, conversation = chatcodec.codec.read(response)
    grown = replace(conversation, messages=(*conversation, UserMessage((Text("More."),))))
    result = chatcodec.encode(grown, dialect)
    assert [message.text for message in chatcodec.decode(result.data, dialect)] == ["Hi", "More."]
    assert b"responseId" not in result.data and b"created_at" not in result.data


@pytest.mark.parametrize("bare", [[RESULT], [CONTENT]], ids=["anthropic", "gemini"])
def test_a_bare_list_becomes_a_request_to_hold_a_new_system_prompt(bare):
    dialect, conversation = chatcodec.codec.read(bare)
    prompted = replace(conversation, messages=(SystemMessage((Text("Be brief."),)), *conversation))
    result = chatcodec.encode(prompted, dialect)
    assert isinstance(result.value, dict)
    assert chatcodec.same_meaning(prompted, chatcodec.decode(result.data))


def test_instructions_taken_out_of_their_request_become_an_item():
    messages = chatcodec.decode({"instructions": "Be brief.", "input": "Hi"}).messages
    assert chatcodec.encode(messages, "openai-responses").value == [
        {"type": "message", "role": "system", "content": "Be brief."},
        ITEM,
    ]


@pytest.mark.parametrize(
    ("openapi", "schema"),
    [
        ({"type": "STRING", "enum": ["a"]}, {"type": ["string", "null"], "enum": ["a", None]}),
        ({"anyOf": [{"type": "INTEGER"}]}, {"anyOf": [{"type": "integer"}, {"type": "null"}]}),
        ({"any_of": [{"type": "INTEGER"}]}, {"anyOf": [{"type": "integer"}, {"type": "null"}]}),
    ],
)
def test_a_nullable_parameter_of_geminis_still_takes_null(openapi, schema):
    request = declaring({"type": "OBJECT", "properties": {"port": openapi | {"nullable": True}}})
    (tool,) = chatcodec.convert(request, "anthropic").value["tools"]
    assert tool["input_schema"]["properties"]["port"] == schema
    assert chatcodec.convert(chatcodec.convert(request, "canonical").data, "gemini").value == request


def declaring(parameters):
    tools = [{"functionDeclarations": [{"name": "tide", "parameters": parameters}]}]
    return {"contents": [{"parts": [{"text": "Tide?"}]}], "tools": tools}


@pytest.mark.parametrize(
    ("openapi", "schema"),
    [
        ({"type": "INTEGER", "enum": ["101", "-2"]}, {"type": "integer", "enum": [101, -2]}),
        ({"type": "INTEGER", "enum": [1, "2", "x"]}, {"type": "integer", "enum": [1, 2, "x"]}),
        ({"type": "NUMBER", "enum": ["1.50", "1e3"]}, {"type": "number", "enum": [1.5, 1000]}),
        ({"type": "BOOLEAN", "enum": ["true"]}, {"type": "boolean", "enum": [True]}),
        ({"type": "STRING", "enum": ["101"]}, {"type": "string", "enum": ["101"]}),
        (
            {"type": "INTEGER", "enum": ["1"], "nullable": True},
            {"type": ["integer", "null"], "enum": [1, None]},
        ),
        ({"type": "TYPE_UNSPECIFIED"}, {}),
        ({"ref": "#/defs/ref"}, {"$ref": "#/$defs/ref"}),
        ({"ref": "#/defs/ref", "nullable": True}, {"anyOf": [{"$ref": "#/$defs/ref"}, {"type": "null"}]}),
    ],
)
def test_geminis_parameters_become_json_schema(openapi, schema):
    request = declaring(
        {"type": "OBJECT", "properties": {"defs": openapi}, "defs": {"ref": {"type": "STRING"}}}
    )
    (tool,) = chatcodec.convert(request, "anthropic").value["tools"]
    assert tool["input_schema"] == {
        "type": "object",
        "properties": {"defs": schema},
        "$defs": {"ref": {"type": "string"}},
    }
    assert chatcodec.convert(chatcodec.convert(request, "canonical").data, "gemini").value == request


def test_geminis_parameters_keep_their_spelling_after_an_edit():
    flat = {"type": "INTEGER", "format": "enum", "enum": ["101", "201"]}
    request = declaring({"type": "OBJECT", "properties": {"flat": {"ref": "#/defs/N"}}, "defs": {"N": flat}})
    edited = replace(chatcodec.decode(request), messages=(UserMessage((Text("Flat?"),)),))
    assert chatcodec.encode(edited, "gemini").value["tools"] == request["tools"]


def test_the_key_of_a_gemini_batch_line_is_its_id():
    line = {"key": "r1", "request": {"contents": [{"parts": [{"text": "Tide?"}]}]}}
    assert chatcodec.convert(line, "openai", record=True).value["id"] == "r1"
    assert chatcodec.convert(line, "gemini", record=True).value == line
