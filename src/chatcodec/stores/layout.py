"""Layouts: YAML data that says how a library, or an application, arranges conversations in a backend."""

import re
import unicodedata
from typing import Literal

import msgspec
from msgspec import Struct

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_NOT_PLAIN = re.compile("[\0\ud800-\udfff]")
# An even run of backslashes before it leaves the escape an escape.
_ESCAPED_NUL = re.compile(rb"(?<!\\)(\\\\)*\\u0000")
_NOT_STRICT = re.compile(rb"NaN|Infinity|\\u[dD][89a-fA-F]")


def _is_integer(text: str) -> bool:
    return bool(_INTEGER.fullmatch(text)) and -(2**63) <= int(text) < 2**63


def _is_strict(value: bytes) -> bool:
    try:
        msgspec.json.decode(value, type=msgspec.Raw)
    except msgspec.DecodeError:
        return False
    return True


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """What a store cannot hold. A run checks these before it writes, so a dry run finds the same."""

    uuid_ids: bool = False
    integer_ids: bool = False
    # No NUL character or half an emoji in an id.
    plain_ids: bool = False
    max_id_length: int | None = None
    # Two ids that differ only in case are one key.
    ignores_case: bool = False
    # So are two that differ only in accents or trailing spaces, as under MySQL's usual collations.
    ignores_accents: bool = False
    # No NUL character in a message.
    no_nul: bool = False
    # The store parses what it is given, and refuses NaN, Infinity and lone surrogates.
    strict_json: bool = False
    # Of one stored value: a message where each has a row, else a conversation.
    max_bytes: int | None = None

    def key(self, conversation_id: str) -> str:
        """The same text for any two ids that the store cannot tell apart."""
        if self.ignores_accents:
            letters = unicodedata.normalize("NFKD", conversation_id.rstrip(" "))
            conversation_id = "".join([letter for letter in letters if not unicodedata.combining(letter)])
        return conversation_id.casefold() if self.ignores_case else conversation_id

    def id_fault(self, conversation_id: str) -> str | None:
        """Why the store cannot hold this id, if it cannot."""
        if self.uuid_ids and not _UUID.fullmatch(conversation_id):
            return "the target's ids are lower-case UUIDs"
        if self.integer_ids and not _is_integer(conversation_id):
            return "the target's ids are integers"
        if self.max_id_length is not None and len(conversation_id) > self.max_id_length:
            return f"the target's ids have at most {self.max_id_length} characters"
        if self.plain_ids and _NOT_PLAIN.search(conversation_id):
            return "the target's ids cannot hold a NUL character or half an emoji"
        return None

    def value_fault(self, value: bytes) -> str | None:
        """Why the store cannot hold this JSON text, if it cannot."""
        if self.max_bytes is not None and len(value) > self.max_bytes:
            return f"the target holds at most {self.max_bytes:,} bytes in one value"
        if self.strict_json and _NOT_STRICT.search(value) and not _is_strict(value):
            return "the target cannot hold NaN, Infinity or half an emoji"
        if self.no_nul and b"\\u0000" in value and _ESCAPED_NUL.search(value):
            return "the target cannot hold a NUL character"
        return None


class Layout(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What all layouts say. Each backend adds its own fields in a subclass."""

    format: Literal[1]
    backend: str
    # Taken from the file's name.
    name: str
    summary: str = ""
    # "name" or "name@variant": what is read and written. None: any dialect, detected on reading.
    dialect: str | None = None
    # Keys that every stored message has. They tell apart layouts that have the same structure.
    message_keys: tuple[str, ...] = ()
    # A new target gets this layout for these dialects, each "DIALECT" or "DIALECT on SCHEME"; "*" is any.
    default_for: tuple[str, ...] = ()
    limits: Limits = Limits()
