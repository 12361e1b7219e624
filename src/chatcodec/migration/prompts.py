"""Which of the source's system messages the target lacks. Window memories move and replace them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from chatcodec.migration.overlap import Conflict
from chatcodec.model import Message, SystemMessage

Messages = Sequence[Message]


def systems(messages: Messages) -> list[Message]:
    return [message for message in messages if type(message) is SystemMessage]


def missing_systems(
    source: Messages, cut: int, target: Messages, ours: Messages, theirs: Messages, shared: int | None
) -> list[int]:
    """Their indexes in `source`. `ours` and `theirs` are what the two sides say in the poorer dialect.

    `shared` counts the turns that both have before the new ones, and is None if there are no new ones.
    """
    wanted, there = systems(ours), systems(theirs)
    # A prompt that the target had before is new again if the source has replaced the target's latest.
    is_replaced = not set(there[-1:]) <= set(wanted) and (
        SystemMessage in map(type, source[cut:]) or _has_system_among_last(theirs, shared or 0)
    )
    if shared is None and not is_replaced and Counter(wanted) <= Counter(there):
        return []
    if len(wanted) != len(systems(source)) or any(len(each.parts) > 1 for each in systems(target)):
        indexes = _missing_instructions(source, cut, target)
    else:
        indexes = _missing_messages(source, cut, wanted, theirs, set() if is_replaced else set(there))
    if shared is None and indexes and indexes[0] < cut and not set(there) <= set(wanted):
        raise Conflict("the target has the same turns under another system message")
    return indexes


def _has_system_among_last(messages: Messages, count: int) -> bool:
    """Whether the last system message stands between two of the last `count` turns, so was not evicted."""
    return 0 < len(messages) - 1 - _system_places(messages)[-1] < count


def _system_places(messages: Messages) -> list[int]:
    return [at for at, message in enumerate(messages) if type(message) is SystemMessage]


def _missing_instructions(source: Messages, cut: int, target: Messages) -> list[int]:
    """Where a dialect joins system messages into one, each is looked for among its lines."""
    joined = "\n".join(["", *(message.text for message in systems(target)), ""])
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


def _missing_messages(
    source: Messages, cut: int, wanted: Messages, theirs: Messages, known: set[Message]
) -> list[int]:
    places = _system_places(source)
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
