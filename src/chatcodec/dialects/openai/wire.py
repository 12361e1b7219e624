"""Chat Completions messages as they are written."""

from typing import Any

from msgspec import UNSET, UnsetType

from chatcodec.dialects.openai.calls import Call, FunctionCall
from chatcodec.dialects.openai.parts import AnyPart
from chatcodec.dialects.wire import Wire


class Spoken(Wire, kw_only=True):
    content: str | list[AnyPart] | UnsetType | None = UNSET
    name: str | None = None
    # Not in requests; messages listed from a stored completion have one.
    id: Any = None


class Known(Spoken, tag_field="role"):
    pass


class System(Known, tag="system"):
    pass


class Developer(Known, tag="developer"):
    pass


class User(Known, tag="user"):
    pass


class Assistant(Known, tag="assistant"):
    tool_calls: list[Call] | None = None
    function_call: FunctionCall | None = None
    refusal: str | None = None
    weight: int | float | None = None
    annotations: Any = None
    audio: Any = None
    # What compatible servers and gateways add.
    reasoning_content: Any = None
    reasoning: Any = None
    reasoning_details: Any = None
    thinking_blocks: Any = None
    thinking: Any = None
    provider_specific_fields: Any = None


class ToolReply(Known, tag="tool"):
    tool_call_id: str | None = None


class FunctionReply(Known, tag="function"):
    pass


class OtherRole(Spoken):
    role: str


KnownMessage = System | Developer | User | Assistant | ToolReply | FunctionReply
