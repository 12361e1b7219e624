"""The Gemini dialect."""

from chatcodec.dialects import rules
from chatcodec.dialects.base import Abilities, Dialect
from chatcodec.dialects.gemini.read import GeminiReader
from chatcodec.dialects.gemini.write import GeminiWriter
from chatcodec.model import ToolResult

_ABILITIES = Abilities(
    holds=frozenset({"error-flag", "tool-definitions"}),
    named=frozenset({ToolResult}),
    calls="ids",
    names_results=True,
    document="request",
    rules=rules.GEMINI,
)
GEMINI = Dialect(
    name="gemini",
    summary="Gemini generateContent requests",
    family="gemini",
    reader=GeminiReader,
    writer=GeminiWriter,
    abilities=lambda variant: _ABILITIES if variant is None else None,
)
