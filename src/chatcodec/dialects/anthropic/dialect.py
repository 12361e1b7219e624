"""The Anthropic dialect."""

from chatcodec.dialects import rules
from chatcodec.dialects.anthropic.read import AnthropicReader
from chatcodec.dialects.anthropic.write import AnthropicWriter
from chatcodec.dialects.base import Abilities, Dialect

_ABILITIES = Abilities(
    holds=frozenset({"error-flag", "tool-definitions"}),
    calls="ids",
    document="request",
    rules=rules.ANTHROPIC,
)
ANTHROPIC = Dialect(
    name="anthropic",
    summary="Anthropic Messages requests",
    family="anthropic",
    reader=AnthropicReader,
    writer=AnthropicWriter,
    abilities=lambda variant: _ABILITIES if variant is None else None,
)
