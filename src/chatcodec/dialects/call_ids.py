"""New ids for the calls whose ids a target would reject, and for their results."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from chatcodec.history.pairing import CallIds, call_at, pair
from chatcodec.history.rules import Shape
from chatcodec.model import Message, Part, ToolCall, ToolResult


def acceptable_ids(
    messages: Sequence[Message], shape: Shape, unique: bool, is_own: Callable[[Message], bool]
) -> list[Message]:
    """Messages that change are copies, and pairing stays as it was. Own messages keep their calls' ids."""
    maker = CallIds(messages)
    # What each id became at its first use, so that a result before its call still names that call.
    first = {old: old if shape.fits(old) else maker.make(old, "") for old in filter(None, maker.taken)}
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
