from itertools import product

import pytest

from chatcodec.migration.overlap import Conflict, find_overlap


@pytest.mark.parametrize(
    ("source", "target", "start"),
    [
        ("abcd", "abcd", 0),
        ("abcd", "ab", 0),
        ("abcd", "", 0),
        ("ab", "abcd", 0),
        ("cdef", "abcd", -2),
        ("cd", "abcd", -2),
        ("bc", "abcd", -1),
        ("abcdef", "cd", 2),
        ("ababab", "abab", 0),
        ("abab", "xababab", -3),
    ],
)
def test_windows_of_one_history_meet(source, target, start):
    assert find_overlap(list(source), list(target)) == (start, start + len(target))


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("abc", "xyz", "another history"),
        ("abcx", "abcy", "another history"),
        ("ababx", "yabab", "in 2 ways"),
        ("xabyabz", "ab", "in 2 ways"),
        ("abcd", "cdef", "moved on"),
    ],
)
def test_anything_else_is_a_conflict(source, target, reason):
    with pytest.raises(Conflict, match=reason):
        find_overlap(list(source), list(target))


def test_agrees_with_trying_every_placement():
    words = [list(word) for length in range(1, 6) for word in product("ab", repeat=length)]
    for source, target in product(words, words):
        starts = [
            start
            for start in range(1 - len(target), len(source))
            if (start <= 0 or start + len(target) <= len(source))
            and all(
                source[at + start] == turn for at, turn in enumerate(target) if 0 <= at + start < len(source)
            )
        ]
        sure = [start for start in (0, len(source) - len(target)) if start in starts]
        if sure or len(starts) == 1:
            assert find_overlap(source, target).start == (sure or starts)[0]
        else:
            with pytest.raises(Conflict):
                find_overlap(source, target)
