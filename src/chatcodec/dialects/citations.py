"""URL citations, which OpenAI's two APIs and LangChain spell almost alike."""

from typing import Any

from chatcodec.dialects.reader import Reader
from chatcodec.dialects.wire import Inner, Wire, attempt, tag_of
from chatcodec.dialects.writer import Writer
from chatcodec.model import Citation


class Span(Inner):
    url: str | None = None
    title: str | None = None
    cited_text: str | None = None
    start_index: int | None = None
    end_index: int | None = None
    # LangChain.js.
    citedText: str | None = None
    startIndex: int | None = None
    endIndex: int | None = None


class Nested(Wire):
    type: str
    url_citation: Span


def read_citations(reader: Reader, raws: Any) -> tuple[Citation, ...] | None:
    """The annotations as citations, or None if any is something else."""
    citations = [_read_citation(reader, raw) for raw in raws] if isinstance(raws, list) else [None]
    return tuple(filter(None, citations)) if all(citations) else None


def _read_citation(reader: Reader, raw: Any) -> Citation | None:
    form = tag_of(raw)
    if form not in ("citation", "url_citation"):
        return None
    if "url_citation" in raw:
        form = "nested"
    else:
        # One set of paths for the extras of every form.
        raw = {"type": form, "url_citation": {key: value for key, value in raw.items() if key != "type"}}
    wire = attempt(raw, Nested)
    if wire is None:
        return None
    span = wire.url_citation
    camel = (span.citedText, span.startIndex, span.endIndex)
    snake = (span.cited_text, span.start_index, span.end_index)
    if any(value is not None for value in camel):
        if any(value is not None for value in snake):
            return None
        return Citation(span.url, span.title, *camel, **reader.pockets(wire, form, "camel"))
    return Citation(span.url, span.title, *snake, **reader.pockets(wire, form))


def write_citation(writer: Writer, citation: Citation, *default: str) -> dict[str, Any]:
    """In its own forms, or the default ones: "nested", "url_citation" or "citation", and maybe "camel"."""
    forms = writer.forms(citation) or default
    keys = (
        ("citedText", "startIndex", "endIndex")
        if "camel" in forms
        else ("cited_text", "start_index", "end_index")
    )
    values = (citation.url, citation.title, citation.quote, citation.start, citation.end)
    span = {
        key: value for key, value in zip(("url", "title", *keys), values, strict=True) if value is not None
    }
    if "nested" in forms:
        return writer.place(citation, {"type": "url_citation", "url_citation": span})
    writer.place_each([extra for extra in citation.extras if len(extra.path) > 1], {"url_citation": span})
    return {"type": "citation" if "citation" in forms else "url_citation", **span}
