"""LangGraph's rules for updating a history: replace by id, remove by id, remove all."""

from collections.abc import Iterable, Sequence

from chatcodec.history.sequences import History, messages_of, with_messages
from chatcodec.model import AssistantChunk, Conversation, Message, Removal, UsageError
from chatcodec.model.chunks import whole_message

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


def apply_removals(history: History) -> Conversation:
    """The history without its Removals and the messages that they name."""
    messages = messages_of(history)
    return with_messages(history, [messages[index] for index in surviving(messages)])


def update(history: History, changes: Message | Iterable[Message]) -> Conversation:
    """What LangGraph's `add_messages` makes of a history and an update.

    A known id replaces that message in place, and any other message is appended. A Removal deletes by id;
    an unknown id is an error, except after a removal of all. Chunks become whole messages.
    """
    merged = list(map(_whole, messages_of(history)))
    places = {message.id: index for index, message in enumerate(merged) if message.id is not None}
    removed: set[str | None] = set()
    changes = messages_of(changes)
    resets = [at for at, change in enumerate(changes) if type(change) is Removal and change.id == REMOVE_ALL]
    if resets:
        merged, places, changes = [], {}, changes[resets[-1] + 1 :]
    for change in map(_whole, changes):
        if type(change) is Removal:
            if change.id in places:
                removed.add(change.id)
            elif not resets:
                raise UsageError(f"cannot remove message {change.id!r}: no message has that id")
        elif change.id in places:
            merged[places[change.id]] = change
            removed.discard(change.id)
        else:
            if change.id is not None:
                places[change.id] = len(merged)
            merged.append(change)
    return with_messages(history, [message for message in merged if message.id not in removed])


def _whole(message: Message) -> Message:
    return whole_message(message) if type(message) is AssistantChunk else message
