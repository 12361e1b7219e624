"""What each library makes of our fixtures on a trip through its own model and back to the same dialect.

`python -m benchmarks.fidelity` prints the tables of docs/comparison.md.
"""

import json
import logging
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from logging.handlers import BufferingHandler
from typing import Any, NamedTuple

from langchain_core.load import dumpd, load
from langchain_core.messages import (
    convert_to_messages,
    convert_to_openai_messages,
    messages_from_dict,
    messages_to_dict,
)
from msgspec.structs import replace

import chatcodec
from benchmarks import with_rosetta
from benchmarks.report import table
from benchmarks.supported import supported_inputs
from chatcodec.model import Message, Part, Text, ToolCall, ToolResult, jsontext

# From best to worst.
VERDICTS = (
    "exact",
    "respelled",
    "reshaped",
    "warned",
    "raised",
    "metadata changed silently",
    "content changed silently",
)
Trip = Callable[[Any], Any]


class Finding(NamedTuple):
    verdict: str
    detail: str = ""


def _chatcodec(dialect: str, document: Any) -> Any:
    stored = chatcodec.convert(document, "canonical", dialect).data
    return chatcodec.convert(stored, dialect).value


def _rosetta(convert: Callable[..., Any], dialect: str, request: dict[str, Any]) -> dict[str, Any]:
    converted, notices = convert(request, dialect, dialect)
    for notice in notices:
        warnings.warn(notice, stacklevel=1)
    # It adds the settings that a provider requires, which are no part of a history.
    return {key: value for key, value in converted.items() if key not in ("model", "max_tokens")}


def _langchain_openai(text_format: Any, request: dict[str, Any]) -> dict[str, Any]:
    # It requires the key, which OpenAI lets a message with calls leave out.
    messages = convert_to_messages({"content": None} | message for message in request["messages"])
    return {"messages": convert_to_openai_messages(messages, text_format=text_format, include_id=True)}


def _langchain_own(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if "lc" in messages[0]:
        return dumpd(load(messages, allowed_objects="messages"))
    return messages_to_dict(messages_from_dict(messages))


def trips(dialect: str) -> dict[str, list[Trip]]:
    """Each library that claims the dialect, with a trip for each setting that may be its best."""
    found: dict[str, list[Trip]] = {"chatcodec": [partial(_chatcodec, dialect)]}
    if dialect == "openai":
        found["langchain-core"] = [partial(_langchain_openai, form) for form in ("string", "block")]
    if dialect == "langchain-py":
        found["langchain-core"] = [_langchain_own]
    if dialect in with_rosetta.PROVIDERS:
        found["llm-rosetta"] = [
            partial(_rosetta, way, dialect) for way in (with_rosetta.convert, with_rosetta.pipe)
        ]
    return found


def _with_notices(trip: Trip, document: Any) -> tuple[Any, bool]:
    """The trip's output, and whether it logged or warned of anything but the state of its own API."""
    log = BufferingHandler(capacity=1000)
    logging.root.addHandler(log)
    try:
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            warnings.simplefilter("ignore", DeprecationWarning)
            warnings.filterwarnings("ignore", ".*is in beta")
            return trip(document), bool(warned or log.buffer)
    finally:
        logging.root.removeHandler(log)


def _changes(before: Sequence[Message], after: Sequence[Message]) -> list[chatcodec.Difference]:
    """The differences, but for added metadata, which takes nothing away."""
    found = chatcodec.differences(list(before), list(after))
    return [change for change in found if change.kind == "content" or change.left is not None]


def _loosened(messages: Sequence[Message]) -> list[Message]:
    """Without what a model would hardly notice: how text is split, blank arguments, where results stand."""

    def loose(parts: Sequence[Part]) -> Iterator[Part]:
        for part in parts:
            if isinstance(part, Text):
                yield from (replace(part, text=word) for word in part.text.split())
            else:
                yield (
                    replace(part, arguments="{}")
                    if isinstance(part, ToolCall) and not part.arguments
                    else part
                )

    ordered = sorted(
        messages, key=lambda message: (message.call_id or " ") if isinstance(message, ToolResult) else ""
    )
    return [replace(message, parts=tuple(loose(message.parts))) for message in ordered]


def judge(trip: Trip, document: Any, dialect: str) -> Finding:
    try:
        output, noticed = _with_notices(trip, json.loads(json.dumps(document)))
    except Exception:
        return Finding("raised")
    if jsontext.same(document, output):
        return Finding("exact")
    before, after = (chatcodec.decode(side, dialect) for side in (document, output))
    changes = _changes(before, after)
    if not changes:
        return Finding("respelled")
    if not _changes(_loosened(before), _loosened(after)):
        return Finding("reshaped")
    worst = min(changes, key=lambda change: change.kind != "content")
    return Finding(
        "warned" if noticed else f"{worst.kind} changed silently", f"`{worst.path}` {worst.change}"
    )


def findings() -> dict[tuple[str, str], dict[str, Finding]]:
    """For each dialect and library, the best that it does with each case."""
    return {
        (dialect, library): {
            name: min(
                (judge(trip, document, dialect) for trip in ways), key=lambda f: VERDICTS.index(f.verdict)
            )
            for name, document in documents.items()
        }
        for dialect, documents in supported_inputs().items()
        for library, ways in trips(dialect).items()
    }


def tables() -> Iterator[str]:
    found = findings()
    counts = {key: Counter(finding.verdict for finding in cases.values()) for key, cases in found.items()}
    rows = ([*key, count.total(), *(count[verdict] for verdict in VERDICTS)] for key, count in counts.items())
    yield table(["dialect", "library", "cases", *VERDICTS], rows)
    changed = (
        [library, f"`{name}`", finding.verdict, finding.detail]
        for (_, library), cases in found.items()
        for name, finding in cases.items()
        if finding.verdict.endswith("silently")
    )
    yield table(["library", "case", "verdict", "first difference"], changed)


if __name__ == "__main__":
    print(*tables(), sep="\n\n")
