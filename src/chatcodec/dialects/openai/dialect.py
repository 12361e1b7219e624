"""The two Chat Completions dialects and their variants."""

from typing import Literal

from msgspec.structs import replace

from chatcodec.dialects import rules
from chatcodec.dialects.base import Abilities, Dialect
from chatcodec.dialects.openai.read import OpenAIReader
from chatcodec.dialects.openai.write import OpenAIWriter
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    CustomMessage,
    SystemMessage,
    ToolResult,
    UserMessage,
)


def _dialect(name: str, summary: str, calls: Literal["ids", "legacy"]) -> Dialect:
    legacy = calls == "legacy"
    holds = frozenset({"developer-role", "refusal-as-text"} | (set() if legacy else {"custom-call"}))
    speakers = {SystemMessage, UserMessage, AssistantMessage, AssistantChunk, CustomMessage}
    chat = Abilities(
        holds=holds,
        named=frozenset(speakers | ({ToolResult} if legacy else set())),
        calls=calls,
        names_results=legacy,
        rules=rules.OPENAI,
    )
    variants = {
        None: chat,
        "chat": chat,
        "request": replace(chat, holds=holds | {"tool-definitions"}, document="request"),
        "finetune": replace(
            chat, holds=holds | {"tool-definitions", "weight"}, document="line", rules=rules.OPENAI_FINETUNE
        ),
    }
    return Dialect(
        name=name,
        summary=summary,
        family="openai",
        reader=OpenAIReader,
        writer=OpenAIWriter,
        abilities=variants.get,
        variants=tuple(filter(None, variants)),
    )


OPENAI = _dialect("openai", "OpenAI Chat Completions messages", "ids")
OPENAI_FUNCTIONS = _dialect(
    "openai-functions", "Chat Completions with function_call and role function", "legacy"
)
