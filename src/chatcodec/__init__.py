"""Convert stored chat histories between LLM stacks, losing nothing silently."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chatcodec.building import (
    assistant,
    audio,
    chunk,
    custom,
    file,
    image,
    system,
    tool_call,
    tool_result,
    user,
    video,
)
from chatcodec.checking import check, repair
from chatcodec.codec import Result, convert, decode, detect, encode
from chatcodec.coercion import as_conversation, as_message, from_langchain, to_langchain
from chatcodec.edits import Edits
from chatcodec.files import iter_decode
from chatcodec.history.findings import Change, Finding
from chatcodec.history.meaning import Difference, differences, same_meaning
from chatcodec.history.merging import merge_chunks, merge_runs
from chatcodec.history.removals import apply_removals, update
from chatcodec.history.rules import Rules, Shape
from chatcodec.history.selecting import filter_messages, trim
from chatcodec.history.transcript import transcript
from chatcodec.history.upgrading import upgrade
from chatcodec.model import (
    LOSS_CODES,
    AssistantChunk,
    AssistantMessage,
    Audio,
    Cache,
    ChatcodecError,
    Citation,
    Conversation,
    CustomMessage,
    DecodeError,
    Extra,
    File,
    Image,
    Loss,
    LossError,
    ManyConversationsError,
    Media,
    Message,
    OpaqueMessage,
    OpaquePart,
    Part,
    Patch,
    Reasoning,
    Refusal,
    Removal,
    Signature,
    Spelling,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    Usage,
    UsageError,
    UserMessage,
    Video,
)
from chatcodec.model.chunks import sum_chunks

if TYPE_CHECKING:
    from chatcodec.migration.planning import Reject
    from chatcodec.migration.report import Report
    from chatcodec.migration.run import migrate
    from chatcodec.stores.base import StoreError
    from chatcodec.stores.memory import WindowMemory

# Imported on first use, since the stores need libraries that take long to load.
_LAZY = {
    "Reject": "chatcodec.migration.planning",
    "Report": "chatcodec.migration.report",
    "StoreError": "chatcodec.stores.base",
    "WindowMemory": "chatcodec.stores.memory",
    "migrate": "chatcodec.migration.run",
}

__all__ = [
    "LOSS_CODES",
    "AssistantChunk",
    "AssistantMessage",
    "Audio",
    "Cache",
    "Change",
    "ChatcodecError",
    "Citation",
    "Conversation",
    "CustomMessage",
    "DecodeError",
    "Difference",
    "Edits",
    "Extra",
    "File",
    "Finding",
    "Image",
    "Loss",
    "LossError",
    "ManyConversationsError",
    "Media",
    "Message",
    "OpaqueMessage",
    "OpaquePart",
    "Part",
    "Patch",
    "Reasoning",
    "Refusal",
    "Reject",
    "Removal",
    "Report",
    "Result",
    "Rules",
    "Shape",
    "Signature",
    "Spelling",
    "StoreError",
    "SystemMessage",
    "Text",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Usage",
    "UsageError",
    "UserMessage",
    "Video",
    "WindowMemory",
    "apply_removals",
    "as_conversation",
    "as_message",
    "assistant",
    "audio",
    "check",
    "chunk",
    "convert",
    "custom",
    "decode",
    "detect",
    "differences",
    "encode",
    "file",
    "filter_messages",
    "from_langchain",
    "image",
    "iter_decode",
    "merge_chunks",
    "merge_runs",
    "migrate",
    "repair",
    "same_meaning",
    "sum_chunks",
    "system",
    "to_langchain",
    "tool_call",
    "tool_result",
    "transcript",
    "trim",
    "update",
    "upgrade",
    "user",
    "video",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)
