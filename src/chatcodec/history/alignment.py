"""Line up two sequences in near-linear time. difflib is quadratic on histories that repeat "ok"."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

# An index on each side; None where the item is on the other side only.
Link = tuple[int | None, int | None]
Keys = Sequence[Hashable]


def align(*rounds: tuple[Keys, Keys]) -> list[Link]:
    """Link the items of two sequences, in order.

    Each round gives a key for every item of both sides. Items with equal keys in the first round are
    linked, then what lies between them by the looser keys of the next round, and so on.
    """
    (left, right), *looser = rounds
    links: list[Link] = []
    left_start = right_start = 0
    for left_end, right_end in [*_matches(left, right), (len(left), len(right))]:
        if looser and left_start < left_end and right_start < right_end:
            between = align(*[(a[left_start:left_end], b[right_start:right_end]) for a, b in looser])
            links += [
                (None if a is None else a + left_start, None if b is None else b + right_start)
                for a, b in between
            ]
        else:
            links += [(index, None) for index in range(left_start, left_end)]
            links += [(None, index) for index in range(right_start, right_end)]
        links.append((left_end, right_end))
        left_start, right_start = left_end + 1, right_end + 1
    return links[:-1]


def _matches(left_keys: Keys, right_keys: Keys) -> Iterator[tuple[int, int]]:
    numbers: dict[Hashable, int] = {}
    left = [numbers.setdefault(key, len(numbers)) for key in left_keys]
    right = [numbers.setdefault(key, len(numbers)) for key in right_keys]
    left_start = right_start = 0
    for left_end, right_end in [*_anchors(left, right), (len(left), len(right))]:
        if left_start < left_end and right_start < right_end:
            for a, b in _nearest_matches(left[left_start:left_end], right[right_start:right_end]):
                yield a + left_start, b + right_start
        if left_end < len(left):
            yield left_end, right_end
        left_start, right_start = left_end + 1, right_end + 1


def _anchors(left: list[int], right: list[int]) -> list[tuple[int, int]]:
    """The longest chain, in order on both sides, of items that occur once on each (patience diff)."""
    left_counts, right_counts = Counter(left), Counter(right)
    places = {key: index for index, key in enumerate(right) if right_counts[key] == left_counts[key] == 1}
    chain_ends: list[int] = []
    before: dict[int, tuple[int, int | None]] = {}
    for index, key in enumerate(left):
        if (place := places.get(key)) is not None:
            length = bisect_left(chain_ends, place)
            before[place] = index, chain_ends[length - 1] if length else None
            chain_ends[length : length + 1] = [place]
    chain = []
    place = chain_ends[-1] if chain_ends else None
    while place is not None:
        index, previous = before[place]
        chain.append((index, place))
        place = previous
    return chain[::-1]


def _nearest_matches(left: list[int], right: list[int]) -> Iterator[tuple[int, int]]:
    """Walk both sides together and, after each mismatch, go on from the nearest equal pair."""
    shortest = min(len(left), len(right))
    head = next((n for n in range(shortest) if left[n] != right[n]), shortest)
    tail = next((n for n in range(shortest - head) if left[~n] != right[~n]), shortest - head)
    left_end, right_end = len(left) - tail, len(right) - tail
    seen_left: dict[int, int] = {}
    seen_right: dict[int, int] = {}
    a = b = 0
    while a < left_end or b < right_end:
        if a < left_end:
            seen_left.setdefault(left[a], a)
        if b < right_end:
            seen_right.setdefault(right[b], b)
        keys = [*left[a : min(a + 1, left_end)], *right[b : min(b + 1, right_end)]]
        found = [(seen_left[key], seen_right[key]) for key in keys if key in seen_left and key in seen_right]
        if found:
            a, b = min(found, key=sum)
            yield a, b
            seen_left, seen_right = {}, {}
        a, b = a + 1, b + 1
    yield from zip(range(left_end, len(left)), range(right_end, len(right)), strict=True)
