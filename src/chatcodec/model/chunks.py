"""Summing the pieces of a streamed message. However a stream is cut or grouped, the sum is the same."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from msgspec.structs import astuple, replace

from chatcodec.model.messages import AssistantChunk, AssistantMessage, Usage
from chatcodec.model.parts import Citation, OpaquePart, Part, Reasoning, Refusal, Text, ToolCall
from chatcodec.model.pockets import Extra, KeyPath

# Under these keys every piece repeats a whole string. Any other string arrives in fragments.
_LABELS = frozenset(
    {"id", "type", "role", "index", "format", "model", "status", "channel", "chunk_position", "extra_content"}
    | {"response_metadata", "finish_reason", "native_finish_reason", "stop_reason", "__openai_role__"}
)
_EMPTY_TEXT = Text("")

# Makes one value of those that several messages have at one path.
Add = Callable[[list[Any], KeyPath], Any]


def sum_chunks(chunks: Iterable[AssistantChunk]) -> AssistantChunk:
    """The sum of many chunks in linear time. Adding them one by one copies the text so far each time."""
    parts: list[Part] = []
    extras: list[Extra] = []
    usages = []
    id = name = model = finish_reason = weight = spelling = None
    for chunk in chunks:
        parts += chunk.parts
        if chunk.extras:
            extras += chunk.extras
        if chunk.usage:
            usages.append(chunk.usage)
        if chunk.id != id and chunk.id and (id is None or _id_rank(chunk.id) > _id_rank(id)):
            id = chunk.id
        name = name or chunk.name
        model = chunk.model or model
        finish_reason = chunk.finish_reason or finish_reason
        weight = chunk.weight if weight is None else weight
        spelling = spelling or chunk.spelling
    return AssistantChunk(
        _sum_parts(parts),
        id,
        name,
        sum_usage(usages) if usages else None,
        model,
        finish_reason,
        weight,
        extras=sum_extras(extras, sum_json) if extras else (),
        spelling=spelling,
    )


def whole_message(chunk: AssistantChunk) -> AssistantMessage:
    """The chunk as an ordinary message. Arguments that were cut off stay as they are: invalid."""
    fields = {field: getattr(chunk, field) for field in chunk.__struct_fields__}
    fields["parts"] = tuple(
        replace(part, index=None) if type(part) is ToolCall else part for part in chunk.parts
    )
    fields["extras"] = tuple(extra for extra in chunk.extras if extra.path[-1:] != ("chunk_position",))
    # Patches would put back the keys that only a chunk has.
    fields["spelling"] = chunk.spelling and replace(chunk.spelling, patches=())
    return AssistantMessage(**fields)


def is_provider_id(id: str | None) -> bool:
    """LangChain makes up an id that starts with lc_ for a chunk that the provider gave none."""
    return id is not None and not id.startswith("lc_")


def _id_rank(id: str) -> tuple[bool, bool]:
    return is_provider_id(id), id.startswith("lc_run-")


def sum_usage(usages: Sequence[Usage]) -> Usage:
    columns = zip(*map(astuple, usages), strict=True)
    counts = [[count for count in column if count is not None] for column in columns]
    return Usage(*[sum(column) if column else None for column in counts])


class _Calls:
    """Sorts the fragments of parallel calls into one list for each call."""

    def __init__(self) -> None:
        # Per index, or per id where there is no index, the latest call: its id, its name and its fragments.
        self._open: dict[Hashable, list[Any]] = {}

    def add(self, fragment: Any, index: Hashable, id: Any, name: Any) -> list[Any] | None:
        """File a fragment. If it begins a call, return the list that will hold that call's fragments."""
        call = (
            None
            if index is None and name and not id
            else self._open.get((id or None) if index is None else index)
        )
        # Some servers give every call index 0, so another id means another call.
        if call and (not id or id == call[0] or (not call[0] and call[1])):
            call[0], call[1] = call[0] or id, call[1] or name
            call[2].append(fragment)
            return None
        fragments = [fragment]
        self._open[index] = self._open[id or None] = self._open[None] = [id, name, fragments]
        return fragments


def _sum_parts(parts: list[Part]) -> tuple[Part, ...]:
    texts = []
    for part in parts:
        if type(part) is not Text or part.extras or part.signature or part.cache or part.citations:
            return _sum_mixed_parts(parts)
        texts.append(part.text)
    text = "".join(texts)
    return (Text(text),) if text else ()


def _sum_mixed_parts(parts: list[Part]) -> tuple[Part, ...]:
    groups: list[list[Any]] = []
    calls = _Calls()
    # Calls travel beside the content, so they do not end a text.
    content: list[Part] = []
    call_indexes = {part.index for part in parts if type(part) is ToolCall} - {None}
    for part in parts:
        if type(part) is ToolCall:
            if fragments := calls.add(part, part.index, part.id, part.name):
                groups.append(fragments)
        elif type(part) is Text and not part.text and replace(part, spelling=None) == _EMPTY_TEXT:
            continue
        elif type(part) is OpaquePart and _block_index(part) in call_indexes and "partial_json" in part.value:
            # LangChain keeps Anthropic's delta beside the fragment that it made of it.
            continue
        elif content and _continues(content, part):
            content.append(part)
        else:
            groups.append(content := [part])
    return tuple([group[0] if len(group) == 1 else _join(group) for group in groups])


def _continues(block: list[Part], part: Part) -> bool:
    first = block[0]
    if type(part) is type(first) is OpaquePart:
        return _block_index(part) is not None and _block_index(part) == _block_index(first)
    # A signature comes last in its block and covers exactly that block.
    if type(part) is not type(first) or block[-1].signature or type(part) not in (Text, Reasoning, Refusal):
        return False
    if type(part) is Reasoning and type(first) is Reasoning:
        if part.redacted or first.redacted or part.id not in (None, first.id):
            return False
    return not part.extras or _block_index(part) in (None, _block_index(first))


def _block_index(part: Part) -> Any:
    """LangChain numbers the content blocks of a stream."""
    index = next((extra.value for extra in part.extras if extra.path == ("index",)), None)
    if type(part) is OpaquePart:
        index = part.value.get("index", index) if type(part.value) is dict else None
    return index if type(index) is int else None


def _join(pieces: list[Any]) -> Part:
    first = pieces[0]
    changes: dict[str, Any] = {}
    extras: list[Extra] = []
    for piece in pieces:
        extras += piece.extras
        if piece.signature:
            changes["signature"] = piece.signature
        if piece.cache:
            changes["cache"] = piece.cache
    if extras:
        changes["extras"] = sum_extras(extras, sum_json)
    if type(first) is ToolCall:
        changes["name"] = _join_name([piece.name for piece in pieces])
        changes["arguments"] = "".join([piece.arguments for piece in pieces])
        changes["id"] = first.id or next((piece.id for piece in pieces if piece.id), None)
    elif type(first) is OpaquePart:
        # The deltas that continue a block have types of their own.
        kind = {"type": first.value["type"]} if "type" in first.value else {}
        changes["value"] = sum_json([piece.value for piece in pieces]) | kind
        # A provider's own block has its index beside it, as an extra.
        if "index" not in first.value:
            changes["value"].pop("index", None)
    else:
        changes["text"] = "".join([piece.text for piece in pieces])
        if type(first) is Text and any([piece.citations for piece in pieces]):  # noqa: C419
            changes["citations"] = _shifted_citations(pieces)
    joined: Part = replace(first, **changes)
    return joined


def _join_name(pieces: list[str]) -> str:
    """Some servers repeat a tool's whole name in every fragment."""
    name = ""
    for piece in pieces:
        if piece != name:
            name += piece
    return name


def _shifted_citations(pieces: list[Text]) -> tuple[Citation, ...]:
    citations = []
    offset = 0
    for piece in pieces:
        # A citation that arrives without text counts from the start of the block.
        shift = offset if piece.text else 0
        for citation in piece.citations:
            start, end = (None if at is None else at + shift for at in (citation.start, citation.end))
            citations.append(replace(citation, start=start, end=end))
        offset += len(piece.text)
    return tuple(citations)


def sum_extras(extras: list[Extra], add: Add) -> tuple[Extra, ...]:
    by_key: dict[tuple[str, KeyPath], list[Extra]] = {}
    for extra in extras:
        by_key.setdefault((extra.dialect, extra.path), []).append(extra)
    return tuple(
        [
            same[0] if len(same) == 1 else replace(same[0], value=add([e.value for e in same], path))
            for (_, path), same in by_key.items()
        ]
    )


def sum_json(values: list[Any], path: KeyPath = ()) -> Any:
    """The sum of the values that a stream's pieces had under one key, which `path` leads to.

    Text is joined, objects are summed key by key, and list items that share an `index` are summed.
    Token counts are added. Of anything else the last value counts.
    """
    values = [value for value in values if value is not None]
    if len(values) < 2:
        return values[0] if values else None
    kinds = set(map(type, values))
    if kinds == {str}:
        if path[-1:] == ("name",):
            return _join_name(values)
        return "".join(values) if _LABELS.isdisjoint(path) else next(filter(None, reversed(values)), "")
    if kinds == {dict}:
        return sum_objects(values, path, sum_json)
    if kinds == {list}:
        return [sum_json(group, path) for group in _group_items([i for value in values for i in value], path)]
    return sum(values) if kinds == {int} and is_usage(path) else values[-1]


def sum_objects(values: list[dict[str, Any]], path: KeyPath, add: Add) -> dict[str, Any]:
    by_key: dict[str, list[Any]] = {}
    for value in values:
        for key, item in value.items():
            by_key.setdefault(key, []).append(item)
    return {key: add(items, (*path, key)) for key, items in by_key.items()}


def is_usage(path: KeyPath) -> bool:
    """Whether a path leads into LangChain's token counts, not all of which `Usage` has a field for."""
    return "usage_metadata" in path


def _group_items(items: list[Any], path: KeyPath) -> list[list[Any]]:
    groups = []
    calls = _Calls()
    for item in items:
        fragments: list[Any] | None = [item]
        if type(item) is dict and type(item.get("id")) not in (dict, list):
            index = item["index"] if type(item.get("index")) is int else None
            if path[-1:] == ("tool_calls",):
                body = item.get("function") or item.get("custom")
                fragments = calls.add(item, index, item.get("id"), type(body) is dict and body.get("name"))
            elif index is not None:
                # OpenRouter gives a summary and its encrypted form the same index.
                fragments = calls.add(item, (index, str(item.get("type"))), item.get("id"), True)
        if fragments:
            groups.append(fragments)
    return groups
