"""The quick way to write the commonest messages gives what the general way does."""

import pytest

import chatcodec
from chatcodec.dialects import registry
from chatcodec.dialects.fit import QuickWriters

TARGETS = [
    target
    for dialect in registry.BUILT_IN
    for target in (dialect.name, *(f"{dialect.name}@{variant}" for variant in dialect.variants))
]

IMAGES = [
    chatcodec.Image("https://example.com/a.png"),
    chatcodec.Image("https://example.com/a.png", mime_type="image/png"),
    chatcodec.Image("https://example.com/a.png", name="a.png"),
    chatcodec.Image(data="QQ==", mime_type="image/png", detail="low"),
    chatcodec.Image(data="QQ==", mime_type="image/png", detail="ultra_high"),
    chatcodec.Image(data="QQ=="),
    chatcodec.Image(file_id="file-1"),
]


def history(text):
    call = chatcodec.ToolCall("fare", "{}", "c1")
    parts = (chatcodec.Text(text),)
    foreign = (chatcodec.Extra("elsewhere", ("trace",), 1),)
    return [
        chatcodec.UserMessage(parts),
        chatcodec.UserMessage(parts, "u2"),
        chatcodec.AssistantMessage((call,)),
        chatcodec.ToolResult(parts, "r1", call_id="c1"),
        chatcodec.ToolResult(parts, name="fare", call_id="c1"),
        chatcodec.ToolResult(parts, call_id="orphan"),
        chatcodec.AssistantMessage(parts),
        chatcodec.AssistantMessage(()),
        chatcodec.AssistantMessage((chatcodec.ToolCall("fare", "{}", "not an id!"),), extras=foreign),
        chatcodec.ToolResult(parts, call_id="not an id!", extras=foreign),
        chatcodec.AssistantMessage(parts * 2),
        chatcodec.AssistantMessage((*parts, call, call)),
        chatcodec.AssistantMessage((*parts, *parts, call)),
        chatcodec.AssistantMessage((chatcodec.ToolCall("fare", text, "c2"), call)),
        chatcodec.UserMessage(parts, extras=(chatcodec.Extra("openai", ("trace",), 1),)),
        chatcodec.AssistantMessage(parts, "msg_2"),
        chatcodec.AssistantMessage(parts, usage=chatcodec.Usage(1, 2, 3), model="m", finish_reason="stop"),
        chatcodec.AssistantMessage((call,), "msg_3", model="m", extras=foreign),
        *(chatcodec.UserMessage(parts, name=name) for name in ("ida", "ola", "", "Åse K.")),
        chatcodec.UserMessage((*parts, IMAGES[0]), name="ida"),
        chatcodec.AssistantMessage(parts, name="desk", extras=foreign),
        chatcodec.AssistantMessage((*parts, call), name="desk", model="m"),
        chatcodec.SystemMessage(parts, "s1"),
        chatcodec.SystemMessage(parts, developer=True),
        chatcodec.UserMessage(parts * 2, extras=foreign),
        *(chatcodec.UserMessage((*parts, image)) for image in IMAGES),
        chatcodec.AssistantMessage((chatcodec.ToolCall("fare"),), extras=foreign),
        chatcodec.ToolResult(parts, name="fare", extras=foreign),
        chatcodec.AssistantMessage((chatcodec.ToolCall("fare", "{}", "c3"),)),
    ]


@pytest.mark.parametrize("text", ["Rain?", " Rain? ", "\n\tRain?\n", " \0", "", "\n", "\u2003", "\ud83d"])
@pytest.mark.parametrize("target", TARGETS)
def test_quick_and_general_agree(target, text, monkeypatch):
    quick = chatcodec.encode(history(text), target, "all")
    monkeypatch.setattr(registry.lookup(target).dialect.writer, "quick_writers", lambda self: QuickWriters())
    general = chatcodec.encode(history(text), target, "all")
    assert (quick.data, quick.losses) == (general.data, general.losses)
