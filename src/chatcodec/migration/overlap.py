"""Where two windows of one conversation meet."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple


class Conflict(Exception):
    """The two sides cannot be joined without guessing or overwriting."""


class Overlap(NamedTuple):
    # The index in the source of the target's first turn; negative if the target starts earlier.
    start: int
    # The index in the source just past the target's last turn; beyond its end if the target is ahead.
    end: int


def find_overlap(source: Sequence[Hashable], target: Sequence[Hashable]) -> Overlap:
    """The one way to lay the target's turns along the source's so that all that meet are equal."""
    if source[: len(target)] == target[: len(source)]:
        return Overlap(0, len(target))
    numbers: dict[Hashable, int] = {}
    ours, theirs = ([numbers.setdefault(key, len(numbers)) for key in side] for side in (source, target))
    starts = [-shift for shift in _shifts(ours, theirs)]
    later = _shifts(theirs, ours)
    starts += [shift for shift in later if shift + len(target) <= len(source)]
    # With both ends in the same place there is nothing to add, however else repeated turns might line up.
    if len(source) - len(target) in starts:
        return Overlap(len(source) - len(target), len(source))
    if len(starts) == 1:
        return Overlap(starts[0], starts[0] + len(target))
    if starts:
        raise Conflict(f"repeated turns let the source continue the target's history in {len(starts)} ways")
    if later:
        raise Conflict("the target's history has moved on, and no longer has the source's first turns")
    raise Conflict("the target has another history under this id, whose end the source does not continue")


def _shifts(pattern: list[int], text: list[int]) -> list[int]:
    """Each place in `text` from which it agrees with `pattern` until one of them ends (the Z algorithm)."""
    joined = [*pattern, -1, *text]
    agree = [0] * len(joined)
    left = right = 0
    for at in range(1, len(joined)):
        length = min(right - at, agree[at - left]) if at < right else 0
        while at + length < len(joined) and joined[length] == joined[at + length]:
            length += 1
        agree[at] = length
        if at + length > right:
            left, right = at, at + length
    lengths = agree[len(pattern) + 1 :]
    return [shift for shift, length in enumerate(lengths) if length == min(len(pattern), len(text) - shift)]
