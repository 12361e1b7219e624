"""The Responses dialect and its variants."""

from msgspec.structs import replace

from chatcodec.dialects import rules
from chatcodec.dialects.base import Abilities, Dialect
from chatcodec.dialects.openai_responses.items import FAMILY
from chatcodec.dialects.openai_responses.read import ResponsesReader
from chatcodec.dialects.openai_responses.write import ResponsesWriter

# Whether an id or a refusal is kept depends on the message, so the writer reports those itself.
_ITEMS = Abilities(
    holds=frozenset({"developer-role", "custom-call", "message-id", "refusal-as-text"}),
    calls="ids",
    rules=rules.OPENAI_RESPONSES,
)
_VARIANTS = {
    None: _ITEMS,
    "items": _ITEMS,
    "request": replace(_ITEMS, holds=_ITEMS.holds | {"tool-definitions"}, document="request"),
}
OPENAI_RESPONSES = Dialect(
    name=FAMILY,
    summary="OpenAI Responses items, as the Agents SDK stores them too",
    family=FAMILY,
    reader=ResponsesReader,
    writer=ResponsesWriter,
    abilities=_VARIANTS.get,
    variants=tuple(filter(None, _VARIANTS)),
)
