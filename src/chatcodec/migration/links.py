"""Keeps each result with its call when messages from the source are put after the target's.

The two sides may have different ids for one call, or none. But they end at the same turn, so a tool's n-th
last call is the same call on both.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from chatcodec.history.pairing import CallIds, CallPlace, call_at, calls, pair, survey
from chatcodec.migration.overlap import Conflict
from chatcodec.model import Message, SystemMessage, ToolResult

_UNTOLD = "the target's dialect or the source's window leaves open which call a new result answers"


def linked(source: Sequence[Message], cut: int, target: Sequence[Message]) -> list[Message]:
    """`source[cut:]`, with the call ids that it needs after `target`, which ends as `source[:cut]` does."""
    joined = [*target, *_with_fresh_ids(source, cut, target)]
    shift = len(target) - cut
    shared, older = _counterparts(source[:cut], target)
    pairs = pair(source)
    waiting = _Waiting(target, older if _agree_on_ids(source[:cut], target, pairs) else set())
    meant: dict[int, CallPlace | None] = {}
    is_leading = all(type(message) in (ToolResult, SystemMessage) for message in source[:cut])
    for at in range(cut, len(source)):
        result = source[at]
        if type(result) is not ToolResult:
            is_leading &= type(result) is SystemMessage
            continue
        if ours := pairs.get(at):
            place = shared.get(ours) if ours[0] < cut else (ours[0] + shift, ours[1])
        elif not (place := waiting.take(result)) and is_leading and older:
            raise Conflict(_UNTOLD)
        meant[at + shift] = place
        if place and (call := call_at(joined, place)).id != result.call_id:
            # Without an id, a result finds its call by the tool's name.
            joined[at + shift] = replace(result, call_id=call.id, name=result.name if call.id else call.name)
    found = pair(joined)
    if any(found.get(at) != place for at, place in meant.items()):
        raise Conflict(_UNTOLD)
    return joined[len(target) :]


def _counterparts(
    source: Sequence[Message], target: Sequence[Message]
) -> tuple[dict[CallPlace, CallPlace], set[CallPlace]]:
    """The place in the target of each call that both have, and the target's calls from before those."""
    by_tool = defaultdict(list)
    for place, call in calls(target):
        by_tool[call.name].append(place)
    shared = {
        place: by_tool[call.name].pop() for place, call in reversed(calls(source)) if by_tool[call.name]
    }
    return shared, {place for places in by_tool.values() for place in places}


def _agree_on_ids(source: Sequence[Message], target: Sequence[Message], pairs: dict[int, CallPlace]) -> bool:
    """If results that both have, and whose calls the source has lost, differ in id, a like id is chance."""
    ours, theirs = (
        [(at, message.call_id) for at, message in enumerate(side) if type(message) is ToolResult]
        for side in (source, target)
    )
    return all(
        at in pairs or call_id in (None, other)
        for (at, call_id), (_, other) in zip(reversed(ours), reversed(theirs), strict=False)
    )


class _Waiting:
    """The target's unanswered calls that the source's window has lost."""

    def __init__(self, target: Sequence[Message], older: set[CallPlace]) -> None:
        self._open = {place: call for place, call in survey(target).unanswered.items() if place in older}
        # By id, tool, both and neither. `pop` gives the latest message's calls first, in their order.
        self._lists: dict[tuple[str | None, str | None], list[CallPlace]] = defaultdict(list)
        for place, call in sorted(self._open.items(), key=lambda item: (item[0][0], -item[0][1])):
            for key in {(call.id, call.name), (call.id, None), (None, call.name), (None, None)}:
                self._lists[key].append(place)

    def take(self, result: ToolResult) -> CallPlace | None:
        places = self._lists[result.call_id or None, result.name or None]
        while places:
            if self._open.pop(place := places.pop(), None):
                return place
        return None


def _with_fresh_ids(source: Sequence[Message], cut: int, target: Sequence[Message]) -> list[Message]:
    """Ids that were made for one window repeat in the next. Those that the source itself repeats stay."""
    taken = {call.id for _, call in calls(target)} - {None, *(call.id for _, call in calls(source[:cut]))}
    added = list(source[cut:])
    ids = CallIds([*target, *added])
    for (at, position), call in calls(added):
        if call.id in taken:
            parts = list(added[at].parts)
            parts[position] = replace(call, id=ids.make(call.name, call.arguments))
            added[at] = replace(added[at], parts=tuple(parts))
    return added
