"""Which of the source's messages a conversation in the target still lacks.

Both sides are compared as the poorer dialect holds them. System messages are left out of the alignment,
because window memories move and replace them; every other message is a turn.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from chatcodec.history.meaning import meaning
from chatcodec.history.normal import Arguments
from chatcodec.history.pairing import call_at, pair, survey
from chatcodec.migration.overlap import Conflict, find_overlap
from chatcodec.model import Message, SystemMessage, ToolCall, ToolResult

Messages = Sequence[Message]


class Gap(NamedTuple):
    # The target has the source's turns before this index.
    cut: int
    # What to add, by index in the source.
    missing: dict[int, Message]
    note: str | None = None


def find_gap(source: Messages, target: Messages, held: Messages, hold: Callable[[Messages], Messages]) -> Gap:
    """`hold` gives source messages as the poorer dialect holds them; `held` is the target in that form."""
    ours, theirs = _said(hold(source)), _said(held)
    turns = _turns(ours)
    overlap = find_overlap(turns, _turns(theirs))
    if overlap.end > len(turns):
        return Gap(len(source), {}, "target-ahead")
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
    if has_new_turns:
        indexes += [at for at in range(cut, len(source)) if type(source[at]) is not SystemMessage]
    relinked = _relinked(source, cut, target)
    missing = {at: relinked.get(at, source[at]) for at in sorted(indexes)}
    return Gap(cut, missing, "older-turns" if overlap.start > 0 else None)


def _said(messages: Messages) -> list[Message]:
    return [item.said for item in meaning(messages, content_only=True)]


def _turns(messages: Messages) -> list[Message]:
    return [message for message in messages if type(message) is not SystemMessage]


def _systems(messages: Messages) -> list[Message]:
    return [message for message in messages if type(message) is SystemMessage]


def _cut(source: Messages, turns: Messages, count: int, hold: Callable[[Messages], Messages]) -> int:
    """The length of the shortest start of `source` that gives the first `count` turns."""
    places = [at for at, message in enumerate(source) if type(message) is not SystemMessage]
    if list(map(type, turns)) == [type(source[at]) for at in places]:
        return places[count - 1] + 1 if count else 0
    # The poorer dialect drops, joins or splits messages.
    return bisect_left(
        range(len(source)), True, key=lambda cut: _turns(_said(hold(source[:cut])))[:count] == turns[:count]
    )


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


def _relinked(source: Messages, cut: int, target: Messages) -> dict[int, Message]:
    """New results of calls that the target already has, under the ids that those calls have there."""
    waiting: dict[str, list[ToolCall]] = {}
    # So that `pop` gives the latest message's calls first, in their order.
    for _, call in sorted(survey(target).unanswered.items(), key=lambda item: (item[0][0], -item[0][1])):
        waiting.setdefault(call.name, []).append(call)
    relinked: dict[int, Message] = {}
    late = [(place, at) for at, place in pair(source).items() if place[0] < cut <= at]
    for place, at in sorted(late, key=lambda item: (-item[0][0], item[0][1])):
        ours, result = call_at(source, place), source[at]
        if (rivals := waiting.get(ours.name)) and type(result) is ToolResult:
            arguments = Arguments(ours.arguments)
            alike = (n for n in reversed(range(len(rivals))) if Arguments(rivals[n].arguments) == arguments)
            same_id = (n for n, rival in enumerate(rivals) if ours.id and rival.id == ours.id)
            theirs = rivals.pop(next(chain(same_id, alike), -1))
            # Without an id, a result finds its call by the tool's name.
            relinked[at] = replace(result, call_id=theirs.id, name=result.name if theirs.id else theirs.name)
    return relinked
