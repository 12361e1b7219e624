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
from chatcodec.history.normal import normal_extras, normal_tool
from chatcodec.history.pairing import calls
from chatcodec.migration.links import linked
from chatcodec.migration.overlap import Conflict, Overlap, find_overlap
from chatcodec.model import LOSS_CODES, Conversation, Loss, Message, Removal, SystemMessage, ToolResult

Messages = Sequence[Message]
# Gives source messages as the poorer dialect holds them.
Hold = Callable[[Messages], Messages]

_BETWEEN = "the new messages would have to stand between ones that the target has"
_ONLY_MESSAGES = "the target's copy lacks this, and a catch-up adds only messages"


class Gap(NamedTuple):
    # The target has the source's turns before this index.
    cut: int
    # What to add, by index in the source.
    missing: dict[int, Message]
    note: str | None = None
    # How many of the new calls got another id.
    renamed: int = 0


def envelope_losses(source: Conversation, target: Conversation) -> list[Loss]:
    """What the source has beside its messages, and the target's copy has not. Both are in one dialect."""
    tools = {normal_tool(tool, content_only=True) for tool in target.tools}
    extras = set(normal_extras(target.extras, content_only=False))
    lacking = [
        ("tool-definitions", f"$.tools[{number}]")
        for number, tool in enumerate(source.tools)
        if normal_tool(tool, content_only=True) not in tools
    ]
    lacking += [
        ("extra-content" if extra.content else "unknown-key", "$.extras")
        for extra in normal_extras(source.extras, content_only=False)
        if extra not in extras
    ]
    return [Loss(code, LOSS_CODES[code][0], None, path, _ONLY_MESSAGES) for code, path in lacking]


def removed_by(source: Messages, hold: Hold) -> set[Message]:
    """What the source's pending removals delete, where the poorer dialect has to apply them."""
    if Removal not in map(type, source):
        return set()
    everything = hold([message for message in source if type(message) is not Removal])
    return set(Counter(_said(everything)) - Counter(_said(hold(source))))


def find_gap(source: Messages, target: Messages, held: Messages, hold: Hold, removed: set[Message]) -> Gap:
    """`held` is the target as the poorer dialect holds it, and `removed` is what `removed_by` gives."""
    ours, theirs = _said(hold(source)), _said(held)
    turns = _turns(ours)
    overlap = find_overlap(turns, _turns(theirs))
    # A removal at either end would pass for a window that has moved, or for a target that is ahead.
    if removed and not removed.isdisjoint(_only_in_target(ours, theirs, overlap)):
        raise Conflict("the source has a removal of a message that the target still has")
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


def _only_in_target(ours: Messages, theirs: Messages, overlap: Overlap) -> list[Message]:
    turns = _turns(theirs)
    systems = Counter(_systems(theirs)) - Counter(_systems(ours))
    return [*turns[: max(-overlap.start, 0)], *turns[len(_turns(ours)) - overlap.start :], *systems]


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
    there = _systems(theirs)
    # Once the source has replaced the target's latest prompt, a return to an earlier one is new too.
    known = set(there) if set(there[-1:]) <= set(wanted) else set()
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
