"""The errors that chatcodec raises. Each reads as one line and holds no message text."""

from collections.abc import Sequence

from chatcodec.model.losses import Loss


class ChatcodecError(Exception):
    """Base of every error that chatcodec raises."""


class UsageError(ChatcodecError, ValueError):
    """The call itself is wrong: an unknown dialect, variant, loss code or option."""


class DecodeError(ChatcodecError):
    """The input cannot be read: what is wrong, where, and the way out."""

    def __init__(
        self, reason: str, path: str = "$", remedy: str = "", file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(reason, path, remedy)
        self.reason = reason
        self.path = path
        self.remedy = remedy
        self.file = file
        self.line = line

    def __str__(self) -> str:
        line = self.line and (f"{self.line}" if self.file else f"line {self.line}")
        place = ":".join(part for part in (self.file, line) if part)
        text = f"{self.path}: {self.reason}" + (f"; {self.remedy}" if self.remedy else "")
        return f"{place}: {text}" if place else text


class ManyConversationsError(DecodeError):
    """The input holds several conversations where one was expected."""


class LossError(ChatcodecError):
    """The conversion would lose content. `losses` are the content losses that were not allowed."""

    def __init__(self, text: str, losses: Sequence[Loss] = ()) -> None:
        super().__init__(text)
        self.losses = tuple(losses)
