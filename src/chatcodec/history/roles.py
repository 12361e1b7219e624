"""Who says a message."""

from collections.abc import Sequence

from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    CustomMessage,
    Message,
    OpaqueMessage,
    Removal,
    SystemMessage,
    ToolResult,
    UserMessage,
)

ROLES: dict[type, str] = {
    SystemMessage: "system",
    UserMessage: "user",
    AssistantMessage: "assistant",
    AssistantChunk: "assistant",
    ToolResult: "tool",
    Removal: "removal",
    OpaqueMessage: "opaque",
}
# What LangChain calls the roles.
ALIASES = {"human": "user", "ai": "assistant", "function": "tool", "remove": "removal"}


def role_of(message: Message) -> str:
    """One of system, user, assistant, tool, removal and opaque, or a custom message's own role."""
    return message.role if type(message) is CustomMessage else ROLES[type(message)]


def roles_with_several_speakers(messages: Sequence[Message]) -> set[str]:
    """The roles in which names tell speakers apart. A result's name is its tool's, not a speaker's."""
    first: dict[str, str] = {}
    return {
        role
        for message in messages
        if message.name
        and type(message) is not ToolResult
        and first.setdefault(role := role_of(message), message.name) != message.name
    }


def opening_length(messages: Sequence[Message]) -> int:
    """How many system messages a history begins with."""
    return next((at for at, m in enumerate(messages) if type(m) is not SystemMessage), len(messages))
