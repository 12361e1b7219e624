"""How LangGraph's two standard reducers apply stored writes to a list of messages.

A graph's reducer is application code and is not stored, so replay has to assume these.
"""

from collections.abc import Sequence
from typing import Any

from chatcodec.history.removals import REMOVE_ALL
from chatcodec.stores.langgraph.values import as_list, class_and_fields, overwritten_with


class Messages:
    """A channel's value. Each write costs its own length, not the list's."""

    def __init__(self, messages: Sequence[Any]) -> None:
        self._reset(messages)

    def _reset(self, messages: Sequence[Any]) -> None:
        self._slots: list[Any] = []
        self._places: dict[str | None, int] = {}
        for message in messages:
            self._append(_identify(message)[0], message)

    def _append(self, message_id: str | None, message: Any) -> None:
        if message_id is not None:
            self._places[message_id] = len(self._slots)
        self._slots.append(message)

    def value(self) -> list[Any]:
        return [message for message in self._slots if message is not None]

    def replay(self, writes: Sequence[Any]) -> None:
        """Apply the writes of finished steps, as a DeltaChannel does when it is loaded."""
        for write in writes:
            if (replacement := overwritten_with(write)) is not None:
                self._reset(replacement)
            else:
                self._update(as_list(write), delta=True)

    def finish_step(self, writes: Sequence[Any], *, delta: bool) -> None:
        """Apply the writes of a step that did not end. Within a step, an Overwrite beats all other writes."""
        for write in writes:
            if (replacement := overwritten_with(write)) is not None:
                self._reset(replacement)
                return
        for write in writes:
            self._update(as_list(write), delta=delta)

    def _update(self, messages: list[Any], *, delta: bool) -> None:
        # add_messages lets a message that one write removes and adds again keep its place.
        vacated: dict[str | None, int] = {}
        for message in messages:
            message_id, removes = _identify(message)
            if removes and message_id == REMOVE_ALL:
                self._reset(())
                vacated.clear()
            elif removes:
                if (place := self._places.pop(message_id, None)) is not None:
                    self._slots[place] = None
                    if not delta:
                        vacated[message_id] = place
            elif (place := self._places.get(message_id, vacated.get(message_id))) is not None:
                self._places[message_id] = place
                self._slots[place] = message
            else:
                self._append(message_id, message)


def _identify(message: Any) -> tuple[str | None, bool]:
    """A message's id, and whether it is an order to remove that id."""
    name, fields = class_and_fields(message)
    message_id = fields.get("id")
    removes = name == "RemoveMessage" or "remove" in (fields.get("type"), fields.get("role"))
    return (message_id if isinstance(message_id, str) else None), removes
