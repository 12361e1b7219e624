"""What a layout says about a table."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

from chatcodec.stores.layout import Layout

ColumnType = Annotated[str, Meta(pattern=r"^(serial|integer|text|varchar\(\d+\)|json|uuid|timestamp|clock)$")]
Role = Literal["system", "user", "assistant"]

# Role and text are all that this dialect holds, so it stands for a table with a column for each.
TEXT_DIALECT = "langchain4j-flat"
TEXT_TYPES = {"system": "systemMessage", "user": "userMessage", "assistant": "aiMessage"}


class Parent(Struct, frozen=True, forbid_unknown_fields=True):
    """A second table that must have a row for each conversation."""

    table: str
    key: str
    columns: dict[str, ColumnType] = {}


class SqlLayout(Layout, frozen=True, kw_only=True):
    table: str
    # The column with the conversation's id.
    key: str
    # A row per conversation: the column with all of its messages as JSON.
    messages: str | None = None
    # A row per message: the columns that order them, and either `message` as JSON, or `role` and `text`.
    order: str | tuple[str, ...] = ()
    message: str | None = None
    role: str | None = None
    text: str | None = None
    # What the role column's values stand for. Of several for one role, the first is written.
    roles: dict[str, Role] = field(default_factory=lambda: {role: role for role in get_args(Role)})
    # Types for a new table, and further columns that it has.
    columns: dict[str, ColumnType] = field(default_factory=dict)
    parent: Parent | None = None
    # Whether detection tries it on tables of other names.
    any_table: bool = True

    def __post_init__(self) -> None:
        if [bool(self.messages), bool(self.message), bool(self.text)].count(True) != 1:
            raise ValueError("give exactly one of `messages`, `message` and `text`")
        if bool(self.role) != bool(self.text):
            raise ValueError("`role` and `text` go together")
        if bool(self.order) == bool(self.messages):
            raise ValueError("`order` is needed with `message` or `text`, and only there")
        if self.text:
            if self.dialect not in (None, TEXT_DIALECT):
                raise ValueError("a table of roles and texts takes no `dialect`")
            force_setattr(self, "dialect", TEXT_DIALECT)

    @property
    def order_columns(self) -> tuple[str, ...]:
        return (self.order,) if isinstance(self.order, str) else self.order

    @property
    def payload(self) -> str:
        return self.messages or self.message or self.text or ""

    @property
    def column_types(self) -> dict[str, str]:
        """Every column that the layout knows, with its type in a new table."""
        serial = len(self.order_columns) == 1 and "serial" not in self.columns.values()
        types = dict.fromkeys(self.order_columns, "serial" if serial else "integer")
        types[self.key] = "varchar(255)"
        if self.role:
            types[self.role] = "varchar(255)"
        types[self.payload] = "text"
        return self.columns | types | self.columns
