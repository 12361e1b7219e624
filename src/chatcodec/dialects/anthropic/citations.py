"""Anthropic's citations. They point into a document or a search result, not into the text that has them."""

from typing import Any

from chatcodec.dialects.wire import tag_of, without_nulls
from chatcodec.dialects.writer import Writer
from chatcodec.model import Citation, Extra, jsontext

# The path of the extra that holds a citation's type and its place in the source.
LOCATION = ("location",)


def _title_key(kind: str) -> str:
    return "title" if kind.endswith("search_result_location") else "document_title"


def read_citations(raws: Any) -> tuple[Citation, ...] | None:
    """None if any is not a citation."""
    citations = [_read_citation(raw) for raw in raws] if isinstance(raws, list) else [None]
    return tuple(filter(None, citations)) if all(citations) else None


def _read_citation(raw: Any) -> Citation | None:
    kind = tag_of(raw)
    if not kind.endswith("_location"):
        return None
    rest = without_nulls(jsontext.copy(raw))
    url, title, quote = (
        rest.pop(key) if isinstance(rest.get(key), str) else None
        for key in ("url", _title_key(kind), "cited_text")
    )
    return Citation(url, title, quote, extras=(Extra("anthropic", LOCATION, rest),))


def is_located(citation: Citation) -> bool:
    """Whether Anthropic made the citation. It takes no other, as it checks the location."""
    return any(
        extra.dialect == "anthropic" and extra.path == LOCATION and tag_of(extra.value)
        for extra in citation.extras
    )


def write_citation(writer: Writer, citation: Citation) -> dict[str, Any]:
    location = writer.place(citation, {})[LOCATION[0]]
    said = without_nulls({"url": citation.url, "cited_text": citation.quote})
    return {_title_key(tag_of(location)): citation.title, **location, **said}
