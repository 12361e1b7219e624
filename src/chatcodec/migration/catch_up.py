"""Which of the source's messages a conversation in the target still lacks.

Both sides are compared as the poorer dialect holds them. System messages are left out of the alignment,
because window memories move and replace them; every other message is a turn.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from chatcodec.history.meaning import meaning
from chatcodec.history.pairing import calls
from chatcodec.migration.links import linked
from chatcodec.migration.overlap import Conflict, find_overlap
from chatcodec.model import Message, SystemMessage, ToolResult

Messages = Sequence[Message]

_BETWEEN = "the new messages would have to stand between ones that the target has"


class Gap(NamedTuple):
    # The target has the source's turns before this index.
    cut: int
    # What to add, by index in the source.
    missing: dict[int, Message]
    note: str | None = None
    # How many of the new calls got another id.
    renamed: int = 0


def find_gap(source: Messages, target: Messages, held: Messages, hold: Callable[[Messages], Messages]) -> Gap:
    """`hold` gives source messages as the poorer dialect holds them; `held` is the target in that form."""
    ours, theirs = _said(hold(source)), _said(held)
    turns = _turns(ours)
    overlap = find_overlap(turns, _turns(theirs))
    if overlap.end > len(turns):
        return Gap(len(source), {}, "target-ahead")
    shared = overlap.end - max(overlap.start, 0)
    if overlap.start and shared < len(turns) and shared <= _unsettled(_turns(theirs)):
        raise Conflict(_BETWEEN)
    cut = _cut(source, turns, overlap.end, hold)
    has_new_turns = overlap.end < len(turns)
    wanted, there = _systems(ours), _systems(theirs)
    if not has_new_turns and Counter(wanted) <= Counter(there):
        indexes = []
    elif len(wanted) != len(_systems(source)) or any(len(each.parts) > 1 for each in _systems(target)):
        indexes = _missing_instructions(source, cut, target)
    else:
        indexes = _missing_systems(source, cut, wanted, theirs)
    if not has_new_turns and indexes and indexes[0] < cut and not set(there) <= set(wanted):
        raise Conflict("the target has the same turns under another system message")
    renamed = 0
    if has_new_turns:
        indexes += [at for at in range(cut, len(source)) if type(source[at]) is not SystemMessage]
        added = linked(source, cut, target)
        renamed = sum(old != new for old, new in zip(calls(source[cut:]), calls(added), strict=True))
        source = [*source[:cut], *added]
    missing = {at: source[at] for at in sorted(indexes)}
    return Gap(cut, missing, "older-turns" if overlap.start > 0 else None, renamed)


def _said(messages: Messages) -> list[Message]:
    return [item.said for item in meaning(messages, content_only=True)]


def _turns(messages: Messages) -> list[Message]:
    return [message for message in messages if type(message) is not SystemMessage]


def _systems(messages: Messages) -> list[Message]:
    return [message for message in messages if type(message) is SystemMessage]


def _unsettled(turns: Messages) -> int:
    """How many last turns are calls and results, if parallel calls that were split wait among them.

    Their results go between them, so the source may no longer have these turns in a row, and a match with
    them alone may be chance.
    """
    owners = {index for (index, _), _ in calls(turns)}
    backwards = reversed(range(len(turns)))
    last = list(takewhile(lambda at: at in owners or type(turns[at]) is ToolResult, backwards))
    return len(last) if any(at in owners and at + 1 in owners for at in last) else 0


def _cut(source: Messages, turns: Messages, count: int, hold: Callable[[Messages], Messages]) -> int:
    """The length of the shortest start of `source` that gives the first `count` turns."""
    places = [at for at, message in enumerate(source) if type(message) is not SystemMessage]
    if list(map(type, turns)) == [type(source[at]) for at in places]:
        return places[count - 1] + 1 if count else 0

    # The poorer dialect drops, joins or splits messages.
    def given(cut: int) -> list[Message]:
        return _turns(_said(hold(source[:cut])))

    cut = bisect_left(range(len(source)), True, key=lambda cut: given(cut)[:count] == turns[:count])
    if given(cut) != turns[:count]:
        raise Conflict(_BETWEEN)
    return cut


def _system_places(messages: Messages) -> list[int]:
    return [at for at, message in enumerate(messages) if type(message) is SystemMessage]


def _missing_instructions(source: Messages, cut: int, target: Messages) -> list[int]:
    """Where a dialect joins system messages into one, each is looked for among its lines."""
    joined = "\n".join(["", *(message.text for message in _systems(target)), ""])
    places = _system_places(source)
    seen: Counter[str] = Counter()
    missing = []
    for at in places:
        text = source[at].text
        seen[text] += 1
        copies = len(re.findall(f"(?=\n{re.escape(text)}\n)", joined))
        if text.strip() and (seen[text] > copies if at >= cut else at == places[-1] and not copies):
            missing.append(at)
    return missing


def _missing_systems(source: Messages, cut: int, wanted: Messages, theirs: Messages) -> list[int]:
    places = _system_places(source)
    known = set(_systems(theirs))
    trailing = Counter(takewhile(lambda message: type(message) is SystemMessage, reversed(theirs)))
    missing, seen = [], set()
    for at, said in zip(places, wanted, strict=True):
        if at >= cut:
            # The first of its kind may have moved here. A repeat is a message of its own.
            if trailing[said]:
                trailing[said] -= 1
            elif said in seen or said not in known:
                missing.append(at)
        elif at == places[-1] and said not in known:
            missing.append(at)
        seen.add(said)
    return missing
