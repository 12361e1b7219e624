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
    ]


@pytest.mark.parametrize("text", ["Rain?", " Rain? ", "", "\n", "\u2003", "\ud83d"])
@pytest.mark.parametrize("target", TARGETS)
def test_quick_and_general_agree(target, text, monkeypatch):
    quick = chatcodec.encode(history(text), target, "all")
    monkeypatch.setattr(registry.lookup(target).dialect.writer, "quick_writers", lambda self: QuickWriters())
    general = chatcodec.encode(history(text), target, "all")
    assert (quick.data, quick.losses) == (general.data, general.losses)
