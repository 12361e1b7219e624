"""Content that LangChain's integrations store twice or in pieces, read as what the model gave."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.openai_responses.items import BETWEEN_SUMMARIES
from chatcodec.model import Part, Reasoning, Text


def only_repeats(part: Part) -> bool:
    """Whether a block has nothing but what it says, and the place that streaming gave it."""
    return not (part.signature or part.cache) and all(extra.path == ("index",) for extra in part.extras)


def with_whole_items(parts: list[Part]) -> list[Part]:
    """v1 content has a block for each paragraph of a Responses reasoning item, all with the item's id."""
    if Reasoning not in map(type, parts):
        return parts
    whole: list[Part] = []
    for item_id, group in groupby(parts, lambda part: part.id if type(part) is Reasoning else None):
        run = list(group)
        if item_id and len(run) > 1 and all(map(only_repeats, run[1:])):
            run = [replace(run[0], text=BETWEEN_SUMMARIES.join(filter(None, _texts(run))))]
        whole += run
    return whole


def without_copies_of(item: Reasoning, parts: list[Part]) -> list[Part]:
    """JavaScript keeps a reasoning item beside the content, and repeats its summary in the content."""
    blocks = [part for part in parts if type(part) is Reasoning]
    for block in blocks:
        if block.id not in (None, item.id) or block.signature not in (None, item.signature):
            return parts
        if not only_repeats(replace(block, signature=None)):
            return parts
    said, repeated = ("".join(_texts(each)).replace("\n", "") for each in ([item], blocks))
    # A sum of v1 chunks has the summary both whole and in pieces.
    is_copy = repeated in (said, said * 2)
    return [part for part in parts if type(part) is not Reasoning] if is_copy else parts


def with_whole_texts(parts: list[Part]) -> list[Part]:
    """A sum of JavaScript's chunks can have a block for each token, which no newline may come between."""
    whole: list[Part] = []
    for plain, group in groupby(parts, lambda part: type(part) is Text and part == Text(part.text)):
        run = list(group)
        whole += [Text("".join(_texts(run)))] if plain else run
    return whole


def _texts(parts: Sequence[Any]) -> list[str]:
    return [part.text for part in parts]
