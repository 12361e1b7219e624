"""LangChain.js's history.json: {user: {session: {"messages": [...], "context": {...}}}}."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from chatcodec.files.documents import joined_id as joined_id
from chatcodec.model import jsontext
from chatcodec.model.errors import DecodeError
from chatcodec.stores.base import Record, Write
from chatcodec.stores.files.disk import FileLayout, read_document
from chatcodec.stores.files.whole import WholeFile
from chatcodec.stores.layout import Limits


def is_users_map(value: Any) -> bool:
    if not isinstance(value, dict) or not all(isinstance(sessions, dict) for sessions in value.values()):
        return False
    entries = [entry for sessions in value.values() for entry in sessions.values()]
    return not entries or any(
        isinstance(entry, dict) and {"messages", "context"} & entry.keys() for entry in entries
    )


def _keys(conversation_id: str) -> tuple[str, str]:
    """The user and the session. LangChain.js's default user is the empty string."""
    user, slash, session = conversation_id.partition("/")
    keys = (user, session) if slash else ("", user)
    user, session = (key.replace("%2F", "/").replace("%25", "%") for key in keys)
    return user, session


class UsersLimits(Limits, frozen=True):
    def id_fault(self, conversation_id: str) -> str | None:
        if joined_id(_keys(conversation_id)) != conversation_id:
            return "the target's ids are SESSION or USER/SESSION, with %2F for / and %25 for % within them"
        return super().id_fault(conversation_id)


class UsersFile(WholeFile):
    _users: dict[str, dict[str, Any]]

    def __init__(self, layout: FileLayout, path: Path) -> None:
        super().__init__(layout, path)
        self.limits = UsersLimits(**asdict(layout.limits))

    def load(self, *, exists: bool) -> None:
        self._users = jsontext.loads((exists and read_document(self.path).strip()) or b"{}")
        if not is_users_map(self._users):
            raise DecodeError("this is no map of users to sessions")

    def ids(self) -> Sequence[str]:
        self.refresh()
        return [joined_id((user, session)) for user, sessions in self._users.items() for session in sessions]

    def count(self) -> int:
        return len(self.ids())

    def get(self, conversation_id: str) -> Record | None:
        user, session = _keys(conversation_id)
        if session not in self._users.get(user, ()):
            return None
        entry = self._users[user][session]
        if not isinstance(entry, dict) or not isinstance(entry.get("messages", []), list):
            return Record(conversation_id, fault="its entry has no list of messages")
        losses = tuple(("store-field", key) for key in entry if key != "messages" and entry[key] != {})
        return Record(conversation_id, jsontext.dumps(entry.get("messages", [])), losses=losses)

    def put(self, write: Write) -> None:
        user, session = _keys(write.id)
        self._users.setdefault(user, {}).setdefault(session, {})["messages"] = jsontext.loads(write.data)

    def dump(self) -> Iterator[bytes]:
        yield jsontext.dumps(self._users)
