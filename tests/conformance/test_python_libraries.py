"""The installed langchain-core and the OpenAI SDK's types load our output and see the same in it."""

import json
import sys
from collections.abc import Iterator

import pytest
from langchain_core.messages import convert_to_openai_messages, messages_from_dict
from openai.types.chat import ChatCompletionMessageParam, ChatCompletionToolUnionParam
from pydantic import TypeAdapter

import chatcodec
from chatcodec.conformance import load_cases
from chatcodec.conformance.trial import Trial, trials
from chatcodec.dialects.registry import lookup
from chatcodec.model import AssistantMessage, Audio, File, Image, Media, Reasoning, Text, UserMessage
from runners.releases import HERE, SHAPES
from tests.conformance.libraries import failures

CASES = {case.name: case for case in load_cases() if case.error is None}
MESSAGE = TypeAdapter(ChatCompletionMessageParam)
TOOL = TypeAdapter(ChatCompletionToolUnionParam)


@pytest.mark.parametrize("shape", SHAPES)
def test_langchain_core_loads_and_writes_back_every_fixture(shape):
    command = [sys.executable, str(HERE / "python" / "runner.py"), shape]
    assert failures("langchain-py", f"langchain-py@{shape}", command) == []


@pytest.mark.parametrize("name", CASES)
def test_langchain_core_understands_the_parts(name):
    """Its loader keeps any block unread, so writing back does not show that it knows the block."""
    trial = Trial(CASES[name], "langchain-py@stored")
    for ours, theirs in zip(trial.sent, messages_from_dict(json.loads(trial.text)), strict=True):
        blocks = theirs.content_blocks
        texts = [part.text for part in ours.parts if type(part) is Text]
        assert "".join(block["text"] for block in blocks if block["type"] == "text") == "".join(texts)
        media = [
            (part.kind, part.data or part.url or part.file_id)
            for part in ours.parts
            if isinstance(part, Media)
        ]
        assert [(block["type"], source) for block in blocks if (source := _source(block))] == media
        thoughts = [part.text for part in ours.parts if type(part) is Reasoning and part.text]
        assert [block["reasoning"] for block in blocks if block.get("reasoning")] == thoughts
        if isinstance(ours, AssistantMessage):
            calls = [call["name"] for call in theirs.tool_calls + theirs.invalid_tool_calls]
            assert sorted(calls) == sorted(call.name for call in ours.tool_calls)


def _source(block):
    return block.get("base64") or block.get("url") or block.get("file_id")


def test_its_openai_converter_sees_an_image_from_javascript():
    trial = Trial(CASES["javascript-image-for-python"], "langchain-py")
    (image,) = trial.source[0].parts
    assert type(image) is Image
    (part,) = convert_to_openai_messages(messages_from_dict(trial.value))[0]["content"]
    assert part["image_url"]["url"] == f"data:image/png;base64,{image.data}"


@pytest.mark.parametrize(
    ("part", "sent", "losses"),
    [
        (Audio(data="AAAA", mime_type="audio/mpeg"), {"data": "AAAA", "format": "mp3"}, []),
        (
            File(data="JVBERi0xLjQK", name="a.pdf"),
            {"file_data": "data:application/pdf;base64,JVBERi0xLjQK", "filename": "a.pdf"},
            ["media-type"],
        ),
        (Image(data="iVBORw0KGgo="), {"url": "data:image/png;base64,iVBORw0KGgo="}, ["media-type"]),
        (
            Image(url="https://example.com/a", mime_type="image/png", detail="high"),
            {"url": "https://example.com/a", "detail": "high"},
            ["media-type"],
        ),
    ],
)
def test_its_openai_converter_sends_media_as_it_was_meant(part, sent, losses):
    result = chatcodec.encode([UserMessage((part,))], "langchain-py")
    (block,) = convert_to_openai_messages(messages_from_dict(result.value))[0]["content"]
    assert (block[block["type"]], result.loss_codes) == (sent, losses)


def _consumed(value):
    """pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        return {key: _consumed(item) for key, item in value.items()}
    return list(map(_consumed, value)) if isinstance(value, (list, Iterator)) else value


@pytest.mark.parametrize("target", ["openai@request", "openai-functions"])
def test_the_openai_sdk_types_take_every_key(target):
    # OpenAI input may hold a vendor's own keys and parts, which stay.
    from_elsewhere = [case for case in CASES.values() if lookup(case.dialect).dialect.family != "openai"]
    for trial in trials(from_elsewhere, target):
        document = trial.value if isinstance(trial.value, dict) else {"messages": trial.value}
        for adapter, key in (MESSAGE, "messages"), (TOOL, "tools"):
            for item in document.get(key, ()):
                # The types drop a key that they do not know.
                assert _consumed(adapter.validate_python(item)) == item, trial.name
