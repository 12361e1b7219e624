"""Which result answers which call. Everything that needs to know asks here."""

import hashlib
from bisect import bisect
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from chatcodec.model import AssistantChunk, AssistantMessage, Message, Part, ToolCall, ToolResult

# Where a call stands: the index of its message, and of the part in that message.
CallPlace = tuple[int, int]
_ANY_ID = "\0"


def pair(messages: Sequence[Message]) -> dict[int, CallPlace]:
    """Map the index of each result that has a call to that call's place.

    A result with an id answers the nearest call before it with that id. One without answers a call
    without an id, by tool name and position. Calls that share a key within one message are answered
    in order. Only a call with an id can be answered twice.
    """
    pairs: dict[int, CallPlace] = {}
    # Per id, the call that its next result answers; and per call, the next with that id in its message.
    by_id: dict[str, CallPlace] = {}
    twins: dict[CallPlace, CallPlace] = {}
    # Per name, the latest message that has such calls, and the positions of its calls, last first.
    by_name: dict[str | None, tuple[int, list[int]]] = {}
    answered: set[CallPlace] = set()
    for index, message in enumerate(messages):
        if type(message) is ToolResult:
            if message.call_id is not None:
                if place := by_id.get(message.call_id):
                    pairs[index] = place
                    if twins and place in twins:
                        by_id[message.call_id] = twins[place]
            elif waiting := by_name.get(message.name or None):
                owner, positions = waiting
                while positions and (owner, positions[-1]) in answered:
                    positions.pop()
                if positions:
                    pairs[index] = place = owner, positions.pop()
                    answered.add(place)
        elif type(message) is AssistantMessage or type(message) is AssistantChunk:
            parts = message.parts
            position = len(parts)
            while position:
                position -= 1
                part = parts[position]
                if type(part) is not ToolCall:
                    continue
                if part.id is None:
                    _enqueue(by_name, part.name or None, index, position)
                    if part.name:
                        _enqueue(by_name, None, index, position)
                else:
                    if part.id in by_id and by_id[part.id][0] == index:
                        twins[index, position] = by_id[part.id]
                    by_id[part.id] = index, position
    return pairs


def _enqueue(
    waiting: dict[str | None, tuple[int, list[int]]], key: str | None, index: int, position: int
) -> None:
    latest = waiting.get(key)
    if latest is not None and latest[0] == index:
        latest[1].append(position)
    else:
        waiting[key] = index, [position]


def call_at(messages: Sequence[Message], place: CallPlace) -> ToolCall:
    call = messages[place[0]].parts[place[1]]
    assert isinstance(call, ToolCall)
    return call


def calls(messages: Sequence[Message]) -> list[tuple[CallPlace, ToolCall]]:
    return [
        ((index, position), part)
        for index, message in enumerate(messages)
        if type(message) is AssistantMessage or type(message) is AssistantChunk
        if len(message.parts) != 1 or type(message.parts[0]) is ToolCall
        for position, part in enumerate(message.parts)
        if type(part) is ToolCall
    ]


class Survey(Struct):
    """Every result and call of a history, sorted by how it pairs. Results are given by index."""

    # The first result of each call.
    answers: dict[int, CallPlace] = {}
    # Results that stand before the call they were meant for.
    early: dict[int, CallPlace] = {}
    # Results that follow a call of their tool, where only one of the two has an id.
    unlinked: dict[int, CallPlace] = {}
    # Further results of a call, each with that call's first result.
    surplus: dict[int, int] = {}
    orphans: list[int] = []
    unanswered: dict[CallPlace, ToolCall] = {}


def survey(messages: Sequence[Message]) -> Survey:
    """Pair a history, and work out what went wrong wherever a result or a call is left over."""
    pairs = pair(messages)
    results = list(map(type, messages)).count(ToolResult)
    if results == len(pairs) == len(set(pairs.values())) == len(calls(messages)):
        return Survey(pairs)
    found = Survey()
    first_results: dict[CallPlace, int] = {}
    for index, place in pairs.items():
        if first_results.setdefault(place, index) == index:
            found.answers[index] = place
        else:
            found.surplus[index] = first_results[place]
    found.unanswered = {place: call for place, call in calls(messages) if place not in first_results}
    loose = {
        index: message
        for index, message in enumerate(messages)
        if type(message) is ToolResult and index not in found.answers
    }
    if loose and found.unanswered:
        _find_intended_calls(messages, loose, found)
    found.orphans = [index for index in loose if index not in found.surplus]
    return found


def _find_intended_calls(messages: Sequence[Message], loose: dict[int, ToolResult], found: Survey) -> None:
    uses = Counter(call.id for _, call in calls(messages))
    by_unique_id = {call.id: at for at, call in found.unanswered.items() if call.id and uses[call.id] == 1}
    # Names repeat, and some servers reuse ids, so these count only in the replies next to a result.
    nearby: dict[tuple[int, str | None, str | None], list[CallPlace]] = {}
    for place, call in reversed(found.unanswered.items()):
        nearby.setdefault((place[0], call.id, None if call.id else call.name), []).append(place)
        if call.id:
            nearby.setdefault((place[0], _ANY_ID, call.name), []).append(place)

    def take(places: list[CallPlace]) -> CallPlace | None:
        while places:
            if found.unanswered.pop(place := places.pop(), None):
                return place
        return None

    turns = [-1, *(at for at, message in enumerate(messages) if isinstance(message, AssistantMessage)), -1]
    for index, result in list(loose.items()):
        following = bisect(turns, index, hi=len(turns) - 1)
        before, after = turns[following - 1], turns[following]
        call_id, name = result.call_id, result.name
        if call_id in by_unique_id and (meant := take([by_unique_id[call_id]])):
            found.early[index] = meant
        elif meant := take(nearby.get((before, None if call_id else _ANY_ID, name), [])):
            found.unlinked[index] = meant
        elif meant := take(nearby.get((after, call_id, None if call_id else name), [])):
            found.early[index] = meant
        else:
            continue
        del loose[index]
        found.surplus.pop(index, None)


def id_stem(name: str, arguments: str) -> str:
    """What each id that `CallIds` makes of these starts with."""
    seed = f"{name}\0{arguments}".encode(errors="surrogatepass")
    return f"call_{hashlib.blake2b(seed, digest_size=8).hexdigest()}_"


class CallIds:
    """Makes repeatable call ids: a hash of name and arguments, and a count of that hash so far."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._counts: dict[str, int] = {}
        self.taken = {part.id for message in messages for part in message.parts if type(part) is ToolCall}
        self.taken.update([message.call_id for message in messages if type(message) is ToolResult])

    def make(self, name: str, arguments: str) -> str:
        stem = id_stem(name, arguments)
        while True:
            self._counts[stem] = number = self._counts.get(stem, 0) + 1
            call_id = f"{stem}{number}"
            if call_id not in self.taken:
                return call_id

    def given_to(self, part: Part) -> Part:
        """The part with a new id, if it is a call that has none."""
        if type(part) is ToolCall and part.id is None:
            return replace(part, id=self.make(part.name, part.arguments))
        return part


def with_call_ids(messages: Sequence[Message], pairs: dict[int, CallPlace] | None = None) -> list[Message]:
    """Give an id to every call and result that has none. Untouched messages are the same objects."""
    pairs = pair(messages) if pairs is None else pairs
    ids = CallIds(messages)
    done = list(messages)
    for index, message in enumerate(messages):
        if type(message) is ToolResult:
            if message.call_id is None:
                place = pairs.get(index)
                # An orphan's id is seeded apart from any call's, so that it stays an orphan.
                call_id = call_at(done, place).id if place else ids.make("", message.name or "")
                done[index] = replace(message, call_id=call_id)
        elif type(message) is AssistantMessage or type(message) is AssistantChunk:
            for call in message.parts:
                if type(call) is ToolCall and call.id is None:
                    done[index] = replace(message, parts=tuple(map(ids.given_to, message.parts)))
                    break
    return done
