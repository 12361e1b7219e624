"""Which of the source's messages a conversation in the target still lacks.

Both sides are compared as the poorer dialect holds them. System messages are left out of the alignment,
because window memories move and replace them; every other message is a turn.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from chatcodec.history.meaning import meaning
from chatcodec.history.pairing import calls
from chatcodec.history.removals import surviving
from chatcodec.migration.links import linked
from chatcodec.migration.overlap import Conflict, find_overlap
from chatcodec.migration.prompts import missing_systems, systems
from chatcodec.model import Message, Removal, SystemMessage, ToolResult

Messages = Sequence[Message]
Hold = Callable[[Messages], Messages]

_BETWEEN = "the new messages would have to stand between ones that the target has"


class Gap(NamedTuple):
    # The target has the source's turns before this index.
    cut: int
    # What to add, by index in the source.
    missing: dict[int, Message]
    note: str | None = None
    # How many of the new calls got another id.
    renamed: int = 0


class Removed(Conflict):
    """The source has since removed a message that the target has."""


def find_gap(source: Messages, target: Messages, held: Messages, hold: Hold, write: Hold) -> Gap:
    """`hold` gives messages as the poorer dialect holds them, and `write` as the target's does.

    `held` is the target as the poorer dialect holds it.
    """
    if Removal not in map(type, source) or Removal in map(type, hold(source)):
        return _gap(source, target, held, hold, write)
    places = surviving(source)
    left = [source[at] for at in places]
    gap = _gap(left, target, held, hold, write)
    cut = places[gap.cut - 1] + 1 if gap.cut else 0
    # After the last shared turn, a removal would pass for a window that has moved or a target that is ahead.
    unapplied = [message for at, message in enumerate(source) if at < cut or type(message) is not Removal]
    ours = _said(hold(left))
    removed = Counter(_said(hold(unapplied))) - Counter(ours)
    if not removed.keys().isdisjoint(_only_in_target(ours, _said(held))):
        raise Removed("the source has a removal of a message that the target still has")
    # The target is now known to be without what these name, if the source still has that to compare.
    ids = {message.id for message in source if type(message) is not Removal}
    while cut < len(source) and type(source[cut]) is Removal and source[cut].id in ids:
        cut += 1
    return gap._replace(cut=cut, missing={places[at]: message for at, message in gap.missing.items()})


def _gap(source: Messages, target: Messages, held: Messages, hold: Hold, write: Hold) -> Gap:
    ours, theirs = _said(hold(source)), _said(held)
    turns = _turns(ours)
    overlap = find_overlap(turns, _turns(theirs))
    if overlap.end > len(turns):
        return Gap(len(source), {}, "target-ahead")
    shared = overlap.end - max(overlap.start, 0)
    if overlap.start and shared < len(turns) and shared <= _unsettled(_turns(theirs)):
        raise Conflict(_BETWEEN)
    cut, has_unseen = _past_unseen(source, _cut(source, turns, overlap.end, hold), target, hold, write)
    has_new_turns = overlap.end < len(turns) or has_unseen
    indexes = missing_systems(source, cut, target, ours, theirs, shared if has_new_turns else None)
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


def _only_in_target(ours: Messages, theirs: Messages) -> list[Message]:
    our_turns, turns = _turns(ours), _turns(theirs)
    start = find_overlap(our_turns, turns).start
    prompts = Counter(systems(theirs)) - Counter(systems(ours))
    return [*turns[: max(-start, 0)], *turns[len(our_turns) - start :], *prompts]


def _unsettled(turns: Messages) -> int:
    """How many last turns are calls and results, if parallel calls that were split wait among them.

    Their results go between them, so the source may no longer have these turns in a row, and a match with
    them alone may be chance.
    """
    owners = {index for (index, _), _ in calls(turns)}
    backwards = reversed(range(len(turns)))
    last = list(takewhile(lambda at: at in owners or type(turns[at]) is ToolResult, backwards))
    return len(last) if any(at in owners and at + 1 in owners for at in last) else 0


def _cut(source: Messages, turns: Messages, count: int, hold: Hold) -> int:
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


def _past_unseen(source: Messages, cut: int, target: Messages, hold: Hold, write: Hold) -> tuple[int, bool]:
    """The cut after the turns that the poorer dialect drops but the target has, and whether it lacks any.

    LangChain4j's default shape, for one, drops a reply that is only reasoning, which its stores may hold.
    """

    def is_unseen(message: Message) -> bool:
        return not _turns(hold([message]))

    there = _said(_turns(list(takewhile(is_unseen, reversed(target)))))
    for at, message in enumerate(takewhile(is_unseen, source[cut:]), cut):
        for said in _turns(_said(write([message]))):
            if not there or there.pop() != said:
                return cut, True
            cut = at + 1
    if there and (begun := there[-1].parts):
        # Responses stores a turn item by item, so a run may have found only its reasoning.
        if any(said.parts[: len(begun)] == begun for said in _said(write(source[cut : cut + 1]))):
            raise Conflict("the target's last message is only the start of the source's")
    return cut, False
