"""Trim and filter. Neither ever keeps a call without its results, or a result without its call."""

from collections.abc import Callable, Collection, Sequence
from itertools import compress

from msgspec.structs import replace

from chatcodec.history.pairing import calls, pair
from chatcodec.history.roles import ALIASES, ROLES, opening_length
from chatcodec.history.sequences import History, messages_of, with_messages
from chatcodec.model import (
    AssistantMessage,
    Conversation,
    CustomMessage,
    Message,
    Reasoning,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    UsageError,
    UserMessage,
)

Counter = Callable[[Message], float]
Values = str | Collection[str]


def trim(
    history: History, limit: int, count: Counter | None = None, *, start_on_user: bool = False
) -> Conversation:
    """The system message and the latest messages that fit in `limit` with it.

    Each message counts as one, or as `count(message)`, such as its tokens. The system message stays even if
    it alone is over the limit. With `start_on_user`, the rest begins with a user message.
    """
    messages = messages_of(history)
    return with_messages(history, [messages[at] for at in latest(messages, limit, count, start_on_user)])


def latest(
    messages: Sequence[Message], limit: int, count: Counter | None = None, start_on_user: bool = False
) -> list[int]:
    """Indexes of the messages that `trim` keeps."""
    if limit < 0:
        raise UsageError(f"the limit must be 0 or more, not {limit}")
    system = _instructions(messages)
    room = limit - (sum(count(messages[at]) for at in system) if count else len(system))
    start = len(messages)
    while start:
        if start - 1 not in system:
            room -= count(messages[start - 1]) if count else 1
            if room < 0:
                break
        start -= 1
    while start < len(messages) and (
        type(messages[start]) is not UserMessage
        if start_on_user
        else start and type(messages[start]) is ToolResult
    ):
        start += 1
    kept: Sequence[int] = range(start, len(messages))
    window = messages[start:]
    # Only where results stand apart from their calls can one further in have lost its call.
    if start and list(map(type, window)).count(ToolResult) > len(pair(window)):
        pairs = pair(messages)
        kept = [at for at in kept if at not in pairs or pairs[at][0] >= start]
    return [*(at for at in system if at < start), *kept]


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
    keep = [True] * len(messages)
    if include_roles or include_names or include_ids:
        keep = _matching(messages, include_roles, include_names, include_ids)
    if exclude_roles or exclude_names or exclude_ids:
        excluded = _matching(messages, exclude_roles, exclude_names, exclude_ids)
        keep = [kept and not out for kept, out in zip(keep, excluded, strict=True)]
    if exclude_tool_calls is True:
        return with_messages(history, [m for m in compress(messages, keep) if not _in_exchange(m)])

    # Per message, the positions of the calls to take out.
    cut: dict[int, set[int]] = {}
    if exclude_tool_calls:
        ids = _set(exclude_tool_calls)
        for (index, position), call in calls(messages):
            if call.id in ids:
                cut.setdefault(index, set()).add(position)
        for index, message in enumerate(messages):
            if type(message) is ToolResult:
                keep[index] = keep[index] and message.call_id not in ids
            elif index in cut and len(cut[index]) == list(map(type, message.parts)).count(ToolCall):
                keep[index] = False
    if any(_in_exchange(message) for message, kept in zip(messages, keep, strict=True) if not kept):
        pairs = pair(messages)
        answered = {place for index, place in pairs.items() if keep[index]}
        for index, place in pairs.items():
            if not keep[place[0]]:
                keep[index] = False
            elif place not in answered:
                cut.setdefault(place[0], set()).add(place[1])
    edited = list(messages)
    for index, positions in cut.items():
        if keep[index]:
            parts = [part for at, part in enumerate(messages[index].parts) if at not in positions]
            keep[index] = any(type(p) is not Reasoning and (type(p) is not Text or p.text) for p in parts)
            edited[index] = replace(messages[index], parts=tuple(parts))
    return with_messages(history, compress(edited, keep))


def _set(values: Values) -> set[str]:
    return {values} if isinstance(values, str) else set(values)


def _matching(messages: Sequence[Message], roles: Values, names: Values, ids: Values) -> list[bool]:
    roles, names, ids = _set(roles), _set(names), _set(ids)
    roles |= {ALIASES[role] for role in roles if role in ALIASES}
    kinds = {kind for kind, role in ROLES.items() if role in roles}
    return [
        type(m) in kinds or m.name in names or m.id in ids or (type(m) is CustomMessage and m.role in roles)
        for m in messages
    ]


def _in_exchange(message: Message) -> bool:
    return type(message) is ToolResult or (
        isinstance(message, AssistantMessage) and ToolCall in map(type, message.parts)
    )
