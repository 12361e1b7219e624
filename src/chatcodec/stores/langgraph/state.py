"""A thread's current messages, as LangGraph's `get_state` would give them."""

from typing import Any, NamedTuple

from chatcodec.stores.langgraph.reducers import Messages
from chatcodec.stores.langgraph.tables import Checkpoint, Thread, Value
from chatcodec.stores.langgraph.values import UnreadableError, as_list


class State(NamedTuple):
    # Still packed.
    messages: list[Any]
    # Of the values that they came from.
    encodings: set[str]


def current_state(thread: Thread, latest: Checkpoint, channel: str) -> State:
    pending = thread.writes(latest, channel)
    seed = thread.channel(latest, channel)
    history: list[Value] = []
    is_delta = seed is None and channel in latest.versions
    if is_delta:
        seed, history = _since_snapshot(thread, latest, channel)
    elif seed is None and not pending:
        others = ", ".join(sorted(thread.filled_channels(latest))) or "none"
        raise UnreadableError(
            f"it has no channel {channel!r}, which a layout file can change; it has: {others}"
        )
    packed = as_list(seed.value) if seed else []
    if history or pending:
        messages = Messages(packed)
        messages.replay([write.value for write in history])
        messages.finish_step([write.value for write in pending], delta=is_delta)
        packed = messages.value()
    sources = [*([seed] if seed else []), *history, *pending]
    return State(
        [message for message in packed if message is not None],
        {source.encoding for source in sources} - {"null"},
    )


def _since_snapshot(thread: Thread, latest: Checkpoint, channel: str) -> tuple[Value | None, list[Value]]:
    """A DeltaChannel stores its value only now and then: the last such value, and the writes after it."""
    steps: list[list[Value]] = []
    seen = {latest.id}
    checkpoint, seed = latest, None
    while seed is None and channel in checkpoint.versions:
        parent = thread.parent(checkpoint)
        if parent is None or parent.id in seen:
            raise UnreadableError("the earlier checkpoints or the value that its messages need are missing")
        seen.add(parent.id)
        steps.append(thread.writes(parent, channel))
        checkpoint, seed = parent, thread.channel(parent, channel)
    if seed is None and not any(steps):
        raise UnreadableError("the writes that its messages need are missing")
    return seed, [write for step in reversed(steps) for write in step]
