"""What a dialect consists of, and what it can hold."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from chatcodec.history.rules import Rules

if TYPE_CHECKING:
    from chatcodec.dialects.reader import Reader
    from chatcodec.dialects.writer import Writer


class Abilities(Struct, frozen=True, kw_only=True):
    """What a target can hold. The defaults are text under the three usual roles, and nothing else."""

    # The loss codes that never apply, such as "usage" for a target with a place for token counts.
    holds: frozenset[str] = frozenset()
    # The message classes that have a place for a name.
    named: frozenset[type] = frozenset()
    # "ids": an id links call and result. "legacy": one call a message, linked by name and position.
    calls: Literal["ids", "legacy", "none"] = "none"
    # Whether a result that lacks its tool's name gets it from the call.
    names_results: bool = False
    # "messages": a bare array. "request": an object, which JSON Lines puts under "request".
    # "line": an object that stands bare in JSON Lines too.
    document: Literal["messages", "request", "line"] = "messages"
    rules: Rules = Rules()


class Dialect(Struct, frozen=True, kw_only=True, eq=False):
    name: str
    summary: str
    # Dialects of one family read the same input alike and understand each other's extras.
    family: str
    reader: "type[Reader]"
    writer: "type[Writer]"
    # Given a variant, or None for the default; returns None if there is no such variant.
    abilities: Callable[[str | None], Abilities | None]
    # For listings, the default first.
    variants: tuple[str, ...] = ()


class Target(Struct, frozen=True):
    """A dialect to write, and its variant if one was named."""

    dialect: Dialect
    variant: str | None
    abilities: Abilities

    @property
    def name(self) -> str:
        return self.dialect.name if self.variant is None else f"{self.dialect.name}@{self.variant}"

    @property
    def rules(self) -> Rules:
        return self.abilities.rules
