"""Conversations as a program might build them: any part in any message, and no dialect's spelling."""

from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Audio,
    Cache,
    Citation,
    Conversation,
    CustomMessage,
    Extra,
    File,
    Image,
    OpaqueMessage,
    OpaquePart,
    Reasoning,
    Refusal,
    Removal,
    Signature,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
    Video,
)
from tests.properties.dice import Calls

_PROVIDERS = (None, "anthropic", "google", "openai", "bedrock")
_MEDIA_TYPES = {
    Image: ("image/png", "image/tiff"),
    Audio: ("audio/wav", "audio/mpeg", "audio/mp3", "audio/ogg"),
    Video: ("video/mp4",),
    File: ("application/pdf", "text/plain", "application/zip"),
}


def conversation(dice):
    return _Builder(dice).conversation()


class _Builder:
    def __init__(self, dice):
        self.dice, self.calls = dice, Calls(dice)

    def conversation(self):
        dice = self.dice
        messages = self.calls.history(self.result, self.user, self.assistant, self.assistant, self.other)
        tools = tuple(dice.some(self.tool, 1, 2)) if dice.chance(0.15) else ()
        return Conversation(tuple(messages), self.rarely(dice.token), tools, extras=self.extras())

    def rarely(self, *options, share=0.15):
        return self.dice.pick(*options) if self.dice.chance(share) else None

    def extras(self):
        dice = self.dice
        if not dice.chance(dice.oddness):
            return ()
        return (Extra("elsewhere", (dice.key(),), dice.text(), dice.chance(0.3)),)

    def signature(self, share):
        return self.rarely(lambda: Signature(self.dice.base64(), self.dice.pick(*_PROVIDERS)), share=share)

    def marks(self, signed=0.05):
        cache = self.rarely(Cache(), Cache("1h"), Cache("30m"), share=0.08)
        return {"signature": self.signature(signed), "cache": cache, "extras": self.extras()}

    def labels(self):
        dice = self.dice
        return {
            "id": self.rarely(dice.token, dice.token, "7"),
            "name": self.rarely(dice.token),
            "extras": self.extras(),
        }

    def tool(self):
        dice = self.dice
        if dice.chance(0.2):
            return OpaquePart("elsewhere", dice.unknown_part())
        schema = self.rarely(lambda: {"type": "object", "properties": dice.mapping()}, share=0.8)
        strict, cache = self.rarely(True, False), self.rarely(Cache())
        return Tool(dice.token(), self.rarely(dice.text), schema, strict, cache, extras=self.extras())

    def text(self):
        dice = self.dice
        cited = self.rarely(
            lambda: (Citation(dice.url(), dice.token(), self.rarely(dice.text), 0, 3),), share=0.1
        )
        return Text(dice.text_or_blank(), cited or (), **self.marks())

    def media(self):
        dice = self.dice
        kind = dice.pick(*[lambda kind=kind: kind for kind in (Image, *_MEDIA_TYPES)])
        fields = dice.pick(
            lambda: {"data": dice.base64()},
            lambda: {"url": dice.url()},
            self.upload,
        )
        if kind is Image:
            fields["detail"] = self.rarely("auto", "low", "medium", "original", share=0.4)
        mime_type = self.rarely(*_MEDIA_TYPES[kind], share=0.9 if "data" in fields else 0.3)
        return kind(mime_type=mime_type, name=self.rarely(dice.token), **fields, **self.marks())

    def upload(self):
        provider = self.dice.pick(*_PROVIDERS)
        start = "https://generativelanguage.googleapis.com/v1beta/files/" if provider == "google" else ""
        return {"file_id": start + self.dice.token(), "provider": provider}

    def reasoning(self):
        dice = self.dice
        if dice.chance(0.2):
            return Reasoning(redacted=True, signature=Signature(dice.base64(), dice.pick(*_PROVIDERS)))
        return Reasoning(dice.text_or_blank(), id=self.rarely(f"rs_{dice.token()}"), **self.marks(0.6))

    def call(self):
        dice = self.dice
        call_id, name = self.calls.call()
        custom = dice.chance(0.1)
        arguments = dice.text() if custom else dice.arguments()
        return ToolCall(name, arguments, None if dice.chance(0.1) else call_id, custom, **self.marks(0.15))

    def parts(self, *usual):
        dice = self.dice
        misplaced = (
            self.media,
            self.reasoning,
            lambda: Refusal(dice.text_or_blank(), **self.marks()),
            lambda: OpaquePart("elsewhere", dice.unknown_part()),
            lambda: ToolCall(dice.token(), "{}", dice.token()),
        )
        return tuple(
            dice.some(lambda: dice.pick(*(misplaced if dice.chance(0.15) else usual)), dice.pick(1, 1, 0))
        )

    def user(self):
        return UserMessage(self.parts(self.text, self.media), **self.labels())

    def assistant(self):
        dice = self.dice
        kind = AssistantChunk if dice.chance(0.08) else AssistantMessage
        return kind(
            self.parts(self.text, self.call, self.call, self.reasoning),
            usage=self.rarely(Usage(9, 4), Usage(9, 4, 15, 3, 2, 1), Usage(total_tokens=5)),
            model=self.rarely(dice.token),
            finish_reason=self.rarely("stop"),
            weight=self.rarely(0, 1),
            **self.labels(),
        )

    def result(self):
        dice = self.dice
        call_id, name = self.calls.result()
        return ToolResult(
            self.parts(self.text, self.text, self.text, self.media),
            call_id=None if dice.chance(0.1) else call_id,
            is_error=dice.chance(0.2),
            artifact=self.rarely(dice.value),
            **self.labels() | {"name": self.rarely(name, share=0.5)},
        )

    def other(self):
        dice = self.dice
        return dice.pick(
            lambda: SystemMessage(self.parts(self.text), developer=dice.chance(0.3), **self.labels()),
            lambda: CustomMessage(self.parts(self.text), role=dice.pick("critic", "system"), **self.labels()),
            lambda: Removal(id=dice.pick("7", "__remove_all__")),
            lambda: OpaqueMessage(dialect="elsewhere", value=dice.mapping()),
        )
