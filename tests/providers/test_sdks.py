"""The providers' packages take all that we write, key by key, and what they dump survives a round trip."""

import base64
import json
from collections.abc import Iterator

import pytest
from anthropic import types as anthropic
from google.genai import types as google
from openai.types import responses
from pydantic import BaseModel, TypeAdapter, ValidationError

import chatcodec
from chatcodec.conformance import load_cases
from chatcodec.conformance.trial import trials
from chatcodec.model import Media, OpaquePart, jsontext
from scripts.features import FEATURES

CASES = load_cases()
ANTHROPIC = {
    "system": TypeAdapter(anthropic.TextBlockParam),
    "messages": TypeAdapter(anthropic.MessageParam),
    "tools": TypeAdapter(anthropic.ToolUnionParam),
}
RESPONSES = {
    "input": TypeAdapter(responses.ResponseInputItemParam),
    "tools": TypeAdapter(responses.ToolParam),
}


def outputs(target):
    """Every fixture and every feature, in the target's default spelling."""
    for trial in trials(CASES, target):
        yield trial.name, json.loads(trial.text)
    for name, conversation in FEATURES.items():
        yield name, chatcodec.encode(conversation, target, allow="all").value


def consumed(value):
    """pydantic checks an Iterable only as it is read."""
    if isinstance(value, BaseModel):
        # Anthropic's request types also take the models of its responses, which keep unknown keys apart.
        value = {key: getattr(value, key) for key in value.model_fields_set & type(value).model_fields.keys()}
    if isinstance(value, dict):
        return {key: consumed(item) for key, item in value.items()}
    return list(map(consumed, value)) if isinstance(value, (list, Iterator)) else value


def takes(adapter, item):
    """The types drop a key that they do not know."""
    try:
        return jsontext.same(consumed(adapter.validate_python(item)), item)
    except ValidationError:
        return False


def rejected(adapters, target):
    return [
        (name, item)
        for name, request in outputs(target)
        for key, adapter in adapters.items()
        for item in (request[key] if isinstance(request.get(key), list) else ())
        if not takes(adapter, item)
    ]


def test_an_unknown_key_counts_as_a_failure():
    block = {"type": "text", "text": "a"}
    assert takes(ANTHROPIC["messages"], {"role": "user", "content": [block]})
    assert not takes(ANTHROPIC["messages"], {"role": "user", "content": [block | {"index": 0}]})
    assert not takes(RESPONSES["input"], {"type": "message", "role": "user", "content": "a", "name": "b"})
    with pytest.raises(ValidationError):
        google.Content.model_validate({"parts": [{"text": "a", "index": 0}]})


def test_the_anthropic_types_take_every_key():
    assert rejected(ANTHROPIC, "anthropic") == []


def test_the_responses_types_take_every_key():
    assert rejected(RESPONSES, "openai-responses@request") == []


def test_google_genai_loads_everything_and_its_dump_means_the_same():
    for name, request in outputs("gemini"):
        loaded = {
            "contents": [google.Content.model_validate(content) for content in request["contents"]],
            "tools": [google.Tool.model_validate(tool) for tool in request.get("tools", ())],
        }
        if instruction := request.get("systemInstruction"):
            google.Content.model_validate(instruction)
        dumped = {
            key: [each.model_dump(mode="json", exclude_none=True, by_alias=True) for each in loaded[key]]
            for key in loaded
        }
        ours = chatcodec.decode({"contents": request["contents"]}, "gemini")
        assert chatcodec.same_meaning(ours.messages, chatcodec.decode(dumped, "gemini").messages), name


BYTES = b"\xfb\xff\xfe\x01"
SCHEMA = google.Schema(
    type="OBJECT",
    properties={"any_of": google.Schema(any_of=[google.Schema(type="STRING", max_length=3, nullable=True)])},
)
GEMINI_HISTORY = [
    google.UserContent([google.Part.from_bytes(data=BYTES, mime_type="image/png"), "What is it?"]),
    google.ModelContent(
        [
            google.Part(text="Hm.", thought=True),
            google.Part(
                function_call=google.FunctionCall(name="f", args={"a_b": None}), thought_signature=BYTES
            ),
            google.Part.from_executable_code(code="1", language="PYTHON"),
        ]
    ),
    google.UserContent(
        google.Part.from_function_response(
            name="f",
            response={"result": [1.5]},
            parts=[google.FunctionResponsePart.from_bytes(data=BYTES, mime_type="image/png")],
        )
    ),
    google.ModelContent([google.Part(thought_signature=BYTES)]),
]
GEMINI_CONFIG = google.GenerateContentConfig(
    system_instruction=google.Content(role="user", parts=[google.Part(text="Be brief.")]),
    tools=[
        google.Tool(
            function_declarations=[google.FunctionDeclaration(name="f", parameters=SCHEMA)],
            google_search=google.GoogleSearch(),
        )
    ],
)
GEMINI_RESPONSE = google.GenerateContentResponse(
    candidates=[google.Candidate(content=GEMINI_HISTORY[1], finish_reason="STOP", index=at) for at in (0, 1)],
    usage_metadata={"prompt_token_count": 1, "candidates_token_count": 2, "thoughts_token_count": 3},
)
ANTHROPIC_REPLY = anthropic.Message(
    id="msg_01",
    type="message",
    role="assistant",
    model="claude-x",
    stop_reason="tool_use",
    usage={"input_tokens": 1, "output_tokens": 2, "cache_creation_input_tokens": 3},
    content=[
        {"type": "thinking", "thinking": "", "signature": "c2ln"},
        {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}},
        {"type": "text", "text": "a", "citations": [
            {"type": "page_location", "cited_text": "b", "document_index": 0, "start_page_number": 1,
             "end_page_number": 2},
        ]},
        {"type": "tool_use", "id": "toolu_1", "name": "f", "input": {"a": None}},
    ],
)  # fmt: skip
OPENAI_RESPONSE = responses.Response(
    id="resp_1",
    object="response",
    created_at=1,
    model="gpt-x",
    instructions="Be brief.",
    parallel_tool_calls=True,
    tool_choice="auto",
    tools=[{"type": "function", "name": "f"}],
    output=[
        {"type": "reasoning", "id": "rs_1", "summary": [], "content": [
            {"type": "reasoning_text", "text": "a"},
        ]},
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "incomplete", "content": [
            {"type": "output_text", "text": "b", "annotations": [
                {"type": "file_citation", "file_id": "file-1", "filename": "a.pdf", "index": 0},
            ]},
        ]},
        {"type": "function_call", "call_id": "c1", "name": "f", "arguments": "{"},
        {"type": "custom_tool_call", "call_id": "c2", "name": "g", "input": "x"},
    ],
)  # fmt: skip
DOCUMENTS = {
    "gemini history": lambda dump: list(map(dump, GEMINI_HISTORY)),
    "gemini call": lambda dump: {"contents": list(map(dump, GEMINI_HISTORY)), "config": dump(GEMINI_CONFIG)},
    "gemini response": lambda dump: dump(GEMINI_RESPONSE),
    "anthropic response": lambda dump: dump(ANTHROPIC_REPLY),
    "anthropic history": lambda dump: [
        {"role": "assistant", "content": list(map(dump, ANTHROPIC_REPLY.content))}
    ],
    "openai-responses response": lambda dump: dump(OPENAI_RESPONSE),
    "openai-responses items": lambda dump: list(map(dump, OPENAI_RESPONSE.output)),
}


@pytest.mark.parametrize("options", [{}, {"exclude_none": True}, {"by_alias": True}], ids=str)
@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_dump_is_detected_and_survives_a_round_trip(name, options):
    document = DOCUMENTS[name](lambda model: model.model_dump(mode="json", **options))
    dialect = name.split()[0]
    assert chatcodec.detect(json.dumps(document)) == dialect
    back = chatcodec.convert(chatcodec.convert(document, "canonical").data, dialect)
    assert (back.value, back.losses) == (document, ())


@pytest.mark.parametrize("options", [{}, {"by_alias": True, "exclude_none": True}], ids=str)
def test_the_bytes_that_google_genai_dumps_reach_others_in_the_standard_alphabet(options):
    history = chatcodec.decode([content.model_dump(mode="json", **options) for content in GEMINI_HISTORY])
    parts = [part for message in history for part in message.parts]
    texts = [part.data for part in parts if isinstance(part, Media)]
    texts += [part.signature.value for part in parts if part.signature]
    assert [base64.b64decode(text, validate=True) for text in texts] == [BYTES] * 4
    assert sum(type(each) is OpaquePart for each in parts) == 1
