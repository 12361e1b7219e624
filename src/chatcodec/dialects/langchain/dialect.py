"""The three LangChain dialects and their variants."""

from msgspec.structs import replace

from chatcodec.dialects import rules
from chatcodec.dialects.base import Abilities, Dialect
from chatcodec.dialects.langchain.read import LangChainReader
from chatcodec.dialects.langchain.write import LangChainWriter
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    CustomMessage,
    Removal,
    SystemMessage,
    ToolResult,
    UserMessage,
)

_SHARED = frozenset(
    {"message-id", "usage", "model-name", "finish-reason", "developer-role", "custom-role", "refusal-as-text"}
)
_OF_RESULTS = frozenset({"artifact", "error-flag"})
# JavaScript's reader of the stored shape knows no chunk and no removal; its `load` knows both.
_OF_CLASSES = frozenset({"chunk-as-message", "removal"})

_PYTHON = Abilities(
    holds=_SHARED | _OF_RESULTS | _OF_CLASSES | {"non-finite-number"},
    named=frozenset(
        {SystemMessage, UserMessage, AssistantMessage, AssistantChunk, ToolResult, CustomMessage, Removal}
    ),
    calls="ids",
)
_JAVASCRIPT = replace(_PYTHON, holds=_SHARED | _OF_RESULTS | {"custom-call"})
_FUNCTIONS = replace(
    _PYTHON,
    holds=_SHARED | {"removal", "non-finite-number"},
    calls="legacy",
    names_results=True,
    rules=rules.LEGACY_CALLS,
)


def _dialect(name: str, summary: str, variants: dict[str | None, Abilities]) -> Dialect:
    return Dialect(
        name=name,
        summary=summary,
        family="langchain",
        reader=LangChainReader,
        writer=LangChainWriter,
        abilities=variants.get,
        variants=tuple(filter(None, variants)),
    )


LANGCHAIN_PY = _dialect(
    "langchain-py",
    "LangChain Python messages",
    dict.fromkeys((None, "stored", "constructor", "flat"), _PYTHON),
)
LANGCHAIN_JS = _dialect(
    "langchain-js",
    "LangChain.js messages",
    {
        None: _JAVASCRIPT,
        "stored": _JAVASCRIPT,
        "constructor": replace(_JAVASCRIPT, holds=_JAVASCRIPT.holds | _OF_CLASSES),
        "flat": _JAVASCRIPT,
    },
)
LANGCHAIN_FUNCTIONS = _dialect(
    "langchain-functions", "LangChain with function_call and FunctionMessage", {None: _FUNCTIONS}
)
