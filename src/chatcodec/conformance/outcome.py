"""What became of one case."""

from typing import Literal

from msgspec import Struct

# broken: the program crashed, hung or answered with something that is no history.
Status = Literal["kept", "changed", "rejected", "broken"]


class Outcome(Struct, frozen=True, omit_defaults=True):
    case: str
    status: Status
    # For "changed": the first place that differs.
    path: str | None = None
    detail: str = ""
    # The reason that a known-failures file gives for this case.
    known: str | None = None

    @property
    def passed(self) -> bool:
        """A known failure passes by failing, but nothing excuses a broken program."""
        return self.status != "broken" and (self.status == "kept") == (self.known is None)

    @property
    def explanation(self) -> str:
        if self.status == "kept" and self.known is not None:
            return "it passes now; take it out of the known failures"
        return f"{self.path}: {self.detail}" if self.path else self.detail
