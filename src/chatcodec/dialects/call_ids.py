"""New ids for the calls whose ids a target would reject, and for their results."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from msgspec.structs import replace

from chatcodec.history.pairing import CallIds, call_at, pair
from chatcodec.history.rules import Shape
from chatcodec.model import Message, Part, ToolCall, ToolResult


@cache
def _stray_finder(characters: str) -> Callable[[str], object]:
    return re.compile(f"[^{characters}]").search


def _all_fit(ids: list[str], shape: Shape) -> bool:
    """One search for all, where `Shape.fits` takes one for each."""
    too_long = shape.max_length and max(map(len, ids), default=0) > shape.max_length
    return not (too_long or _stray_finder(shape.characters)("".join(ids)))


def acceptable_ids(
    messages: Sequence[Message], shape: Shape, unique: bool, is_own: Callable[[Message], bool]
) -> Sequence[Message]:
    """Messages that change are copies, and pairing stays as it was. Own messages keep their calls' ids."""
    called = [part.id for message in messages for part in message.parts if type(part) is ToolCall]
    distinct = set(called)
    repeats = unique and len(distinct) < len(called)
    distinct.update([message.call_id for message in messages if type(message) is ToolResult])
    if not repeats and _all_fit(list(filter(None, distinct)), shape):
        return messages
    maker = CallIds(messages)
    # What each id became at its first use, so that a result before its call still names that call.
    first = {old: old if shape.fits(old) else maker.make(old, "") for old in filter(None, distinct)}
    seen: set[str] = set()

    def renamed(part: Part, keep: bool) -> Part:
        if type(part) is not ToolCall or not part.id:
            return part
        new = maker.make(part.id, "") if unique and part.id in seen else first[part.id]
        seen.add(part.id)
        return part if keep or new == part.id else replace(part, id=new)

    pairs = pair(messages)
    done: list[Message] = []
    for index, message in enumerate(messages):
        if type(message) is ToolResult and message.call_id:
            if index in pairs:
                new = call_at(done, pairs[index]).id
            else:
                new = message.call_id if is_own(message) else first[message.call_id]
            message = message if new == message.call_id else replace(message, call_id=new)
        elif (parts := tuple([renamed(part, is_own(message)) for part in message.parts])) != message.parts:
            message = replace(message, parts=parts)
        done.append(message)
    return done
