"""Trim and filter. Neither ever keeps a call without its results, or a result without its call."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec.structs import replace

from chatcodec.history.opaque_calls import stand_in, with_stand_ins
from chatcodec.history.pairing import CallPlace, calls, pair
from chatcodec.history.roles import ALIASES, ROLES, opening_length
from chatcodec.history.sequences import History, messages_of, with_messages
from chatcodec.model import (
    AssistantMessage,
    Conversation,
    CustomMessage,
    Message,
    OpaqueMessage,
    OpaquePart,
    Reasoning,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    UsageError,
    UserMessage,
)

Count = Callable[[Message], float]
Values = str | Collection[str]


def trim(
    history: History, limit: int, count: Count | None = None, *, start_on_user: bool = False
) -> Conversation:
    """The system message and the latest messages that fit in `limit` with it.

    Each message counts as one, or as `count(message)`, such as its tokens. The system message stays even if
    it alone is over the limit. With `start_on_user`, the rest begins with a user message.
    """
    messages = messages_of(history)
    return with_messages(history, [messages[at] for at in latest(messages, limit, count, start_on_user)])


def latest(
    messages: Sequence[Message], limit: int, count: Count | None = None, start_on_user: bool = False
) -> list[int]:
    """Indexes of the messages that `trim` keeps."""
    if limit < 0:
        raise UsageError(f"the limit must be 0 or more, not {limit}")
    system = _instructions(messages)
    start = len(messages)
    if count:
        room = limit - sum(count(messages[at]) for at in system)
        while start and (start - 1 in system or (room := room - count(messages[start - 1])) >= 0):
            start -= 1
    else:
        start -= max(limit - len(system), 0)
        start = max(start - len(system) if system and start < system.stop else start, 0)
    while start < len(messages) and (
        type(messages[start]) is not UserMessage
        if start_on_user
        else start and type(messages[start]) is ToolResult
    ):
        start += 1
    kept: Sequence[int] = range(start, len(messages))
    window = messages[start:]
    kinds = list(map(type, window))
    # Only a result that is opaque, or stands apart from its call, can still have lost it.
    if start and (OpaqueMessage in kinds or kinds.count(ToolResult) > len(pair(window))):
        pairs = pair(with_stand_ins(messages))
        kept = [at for at in kept if at not in pairs or pairs[at][0] >= start]
    return [*(at for at in system if at < start), *kept]


def opening_call(messages: Sequence[Message]) -> int | None:
    """The index of the first message with a call, if no user message comes before it."""
    for index, message in enumerate(messages):
        if type(message) is UserMessage:
            return None
        if isinstance(message, AssistantMessage) and message.tool_calls:
            return index
    return None


def latest_after_user(messages: Sequence[Message], limit: int) -> list[int]:
    """`latest`, but with no call before the first user message. A last turn over the limit stays whole."""
    kept = latest(messages, limit)
    asked = [at for at, message in enumerate(messages) if type(message) is UserMessage]
    if not asked or len(kept) == len(messages) or opening_call([messages[at] for at in kept]) is None:
        return kept
    last_turn = len(messages) - asked[-1] + sum(at < asked[-1] for at in _instructions(messages))
    return latest(messages, max(limit, last_turn), start_on_user=True)


def _instructions(messages: Sequence[Message]) -> range:
    """The opening system messages, or else the last one: LangChain4j appends it when it changes."""
    opening = opening_length(messages)
    if opening or SystemMessage not in (kinds := list(map(type, reversed(messages)))):
        return range(opening)
    end = len(messages) - kinds.index(SystemMessage)
    return range(end - 1, end)


def filter_messages(
    history: History,
    *,
    include_roles: Values = (),
    include_names: Values = (),
    include_ids: Values = (),
    exclude_roles: Values = (),
    exclude_names: Values = (),
    exclude_ids: Values = (),
    exclude_tool_calls: bool | Values = False,
) -> Conversation:
    """The messages that match any `include_` (all, if none is given) and no `exclude_`.

    A call's results go when it goes. When its results go, the call is taken out of its message.
    `exclude_tool_calls` removes exchanges whole, words beside the calls too: all, or those with these ids.
    """
    messages = messages_of(history)
    dropped = _matching(messages, exclude_roles, exclude_names, exclude_ids)
    if include_roles or include_names or include_ids:
        dropped |= set(range(len(messages))) - _matching(messages, include_roles, include_names, include_ids)
    # The calls to take out of their messages.
    cut: set[CallPlace] = set()
    if exclude_tool_calls is True:
        dropped.update([index for index, message in enumerate(messages) if _in_exchange(message)])
    else:
        if exclude_tool_calls:
            ids = _set(exclude_tool_calls)
            plain = with_stand_ins(messages)
            cut = {place for place, call in calls(plain) if call.id in ids}
            dropped.update([at for at, m in enumerate(plain) if type(m) is ToolResult and m.call_id in ids])
            dropped.update(
                at for at, n in Counter(at for at, _ in cut).items() if n == _count_calls(plain[at])
            )
        if any(_in_exchange(messages[index]) for index in dropped):
            pairs = pair(messages)
            if any(_may_pair_with_opaque(messages[index]) for index in dropped.difference(pairs)):
                pairs = pair(with_stand_ins(messages))
            if bereft := {pairs[index] for index in dropped if index in pairs}:
                cut |= bereft.difference([place for index, place in pairs.items() if index not in dropped])
            dropped.update([index for index, place in pairs.items() if place[0] in dropped])
    edited: list[Message | None] = list(messages)
    for index in {index for index, _ in cut}:
        parts = tuple([part for at, part in enumerate(messages[index].parts) if (index, at) not in cut])
        says_something = parts and any(
            type(p) is not Reasoning and (type(p) is not Text or p.text) for p in parts
        )
        edited[index] = replace(messages[index], parts=parts) if says_something else None
    for index in dropped:
        edited[index] = None
    return with_messages(history, filter(None, edited))


def _set(values: Values) -> set[str]:
    found = {values} if isinstance(values, str) or not isinstance(values, Iterable) else set(values)
    for value in found:
        if not isinstance(value, str):
            raise UsageError(f'roles, names and ids must be strings, such as "system", not {value!r}')
    return found


def _matching(messages: Sequence[Message], roles: Values, names: Values, ids: Values) -> set[int]:
    found: set[int] = set()
    if roles := _set(roles):
        roles |= {ALIASES[role] for role in roles if role in ALIASES}
        kinds = {kind for kind, role in ROLES.items() if role in roles}
        found.update(
            [
                at
                for at, m in enumerate(messages)
                if type(m) in kinds or (type(m) is CustomMessage and m.role in roles)
            ]
        )
        if "developer" in roles:
            found.update([at for at, m in enumerate(messages) if type(m) is SystemMessage and m.developer])
    if names := _set(names):
        found.update([at for at, message in enumerate(messages) if message.name in names])
    if ids := _set(ids):
        found.update([at for at, message in enumerate(messages) if message.id in ids])
    return found


def _count_calls(message: Message) -> int:
    return list(map(type, message.parts)).count(ToolCall)


def _in_exchange(message: Message) -> bool:
    if isinstance(message, AssistantMessage):
        for part in message.parts:
            if type(part) is ToolCall:
                return True
            if type(part) is OpaquePart:
                return _count_calls(stand_in(message)) > 0
        return False
    return type(message) is ToolResult or (
        type(message) is OpaqueMessage and stand_in(message) is not message
    )


def _may_pair_with_opaque(message: Message) -> bool:
    return type(message) in (ToolResult, OpaqueMessage) or OpaquePart in map(type, message.parts)
