"""LangGraph's rules for updating a history: replace by id, remove by id, remove all."""

from collections.abc import Sequence

from chatcodec.model import Message, Removal

# The id of a Removal that deletes everything before it.
REMOVE_ALL = "__remove_all__"


def surviving(messages: Sequence[Message]) -> list[int]:
    """Indexes of the messages left once each Removal has been applied to the messages before it.

    A Removal of an id that no earlier message has does nothing.
    """
    kept = []
    removed: set[str | None] = set()
    for index in reversed(range(len(messages))):
        message = messages[index]
        if type(message) is Removal:
            if message.id == REMOVE_ALL:
                break
            removed.add(message.id)
        elif message.id is None or message.id not in removed:
            kept.append(index)
    return kept[::-1]
