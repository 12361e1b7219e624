"""The two side pockets that let a dialect's own data and forms survive a round trip."""

from typing import Any

from msgspec import Struct

KeyPath = tuple[str, ...]


class Frozen(
    Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True, repr_omit_defaults=True
):
    """Base of every canonical Struct. None can be part of a cycle, so the collector skips them."""


class Extra(Frozen, frozen=True):
    """A value that only one family of dialects understands. Anywhere else it is a loss."""

    dialect: str
    path: KeyPath
    value: Any
    # A model would read it, so losing it is a content loss.
    content: bool = False
    # Digest of the modelled value that this is a disagreeing copy of; an edit there voids it.
    shadows: str | None = None


class Patch(Frozen, frozen=True):
    """A place where the source differs from what the writer gives, such as a null or a missing key."""

    path: tuple[str | int, ...]
    value: Any = None
    absent: bool = False
    # Digest of what the writer gave there; an edit that changes it voids the patch.
    guard: str | None = None


class Spelling(Frozen, frozen=True):
    """How one dialect wrote a meaning: forms, never values. Dropping it is never a loss."""

    dialect: str
    # Names of the alternatives that the source chose, such as "list" for a one-part list.
    forms: tuple[str, ...] = ()
    patches: tuple[Patch, ...] = ()


class Node(Frozen, frozen=True, kw_only=True):
    """Something that stands for one object of a dialect's JSON."""

    extras: tuple[Extra, ...] = ()
    spelling: Spelling | None = None
