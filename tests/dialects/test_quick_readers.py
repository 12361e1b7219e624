"""The quick ways to typed messages read what a reader's `load` does."""

import json
from typing import Any

import msgspec
import pytest

import chatcodec
from chatcodec import DecodeError, Usage
from chatcodec.dialects.openai.wire import Assistant
from chatcodec.model import jsontext

ASKED = {"role": "user", "content": "Fare?"}
TEXT = {"type": "text", "text": "Nine."}
CALL = {"type": "tool_use", "id": "c1", "name": "fare", "input": {}}
SAID = {"model": "claude", "usage": {"input_tokens": 3, "output_tokens": 2}}


@pytest.mark.parametrize("form", [list, json.dumps, lambda value: json.dumps(value).encode()])
@pytest.mark.parametrize(
    ("reply", "source"),
    [
        ({"content": [TEXT], "stop_reason": "end_turn"}, None),
        ({"content": [CALL]}, None),
        ({"content": "Nine."}, "anthropic"),
    ],
)
@pytest.mark.parametrize("after", [[], [{"role": "user", "content": [{**TEXT, "trace": 1}]}]])
def test_an_anthropic_reply_without_its_id_keeps_its_model_and_usage(reply, source, after, form):
    data = form([ASKED, {"role": "assistant", **reply, **SAID}, *after])
    dialect, conversation = chatcodec.codec.read(data, source)
    read = conversation[1]
    assert (dialect, read.model, read.usage, read.extras) == ("anthropic", "claude", Usage(3, 2), ())
    assert chatcodec.convert(data, "langchain-py", source).value[1]["data"]["usage_metadata"]


def endless():
    value = {}
    value["again"] = value
    return value


@pytest.mark.parametrize(("odd", "reason"), [({"sent": object()}, "no JSON"), (endless(), "levels deep")])
def test_what_is_no_json_is_named_among_messages_of_several_shapes(odd, reason):
    messages = [
        {"type": "human", "data": {"content": "Fare?"}},
        {"type": "ai", "content": "Nine."},
        {"type": "human", "data": {"content": "Thanks.", "additional_kwargs": odd}},
    ]
    with pytest.raises(DecodeError, match=rf"\$\[2\]: .*{reason}"):
        chatcodec.convert(messages, "openai")


OPENAI_FREE_KEYS = [field.name for field in msgspec.structs.fields(Assistant) if field.type is Any]


@pytest.mark.parametrize("value", [False, 0])
@pytest.mark.parametrize(
    ("source", "holding"),
    [
        *(
            ("openai", lambda value, key=key: [ASKED, {"role": "assistant", "content": "Nine.", key: value}])
            for key in OPENAI_FREE_KEYS
        ),
        ("anthropic", lambda value: {"messages": [{**ASKED, "content": [{**TEXT, "citations": value}]}]}),
        ("langchain-js", lambda value: [{"type": "human", "data": {"content": "Fare?", "lc_kwargs": value}}]),
    ],
)
def test_false_and_zero_under_a_known_key_are_kept_or_reported(source, holding, value):
    data = json.dumps(holding(value))
    assert [loss.code for loss in chatcodec.convert(data, "gemini", source).losses] == ["unknown-key"]
    assert jsontext.same(chatcodec.convert(data, source, source).value, holding(value))
