"""Text that is safe to show in a terminal, and the progress bar."""

import re
import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

# Control characters, line and paragraph separators, overrides of the writing direction, half an emoji.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_DRAWS = 0.1


def printable(text: str, keep: str = "") -> str:
    """`text` with all that a terminal would obey written as an escape, but for the characters in `keep`."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def say(line: str) -> None:
    """Write one line for the user to standard error, above the progress bar if there is one."""
    print(printable(line), file=sys.stderr)


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 message" or "1,200 messages"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class Progress:
    """A bar on standard error. It appears only on a terminal, once a run turns out to be long."""

    def __init__(self, label: str, total: int | None = None, *, hidden: bool = False) -> None:
        self._label = label
        self._total = total
        self._hidden = hidden or not sys.stderr.isatty()
        self._next_draw = time.monotonic() + _SECONDS_BEFORE_BAR
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def update(self, done: int, note: str = "") -> None:
        """Show `done` of the total, with a note such as "1,200 conversations"."""
        if self._hidden or time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + _SECONDS_BETWEEN_DRAWS
        if self._bar is None:
            self._bar = self._start(done)
        self._bar.update(self._bar.task_ids[0], completed=done, note=note, refresh=True)

    def _start(self, done: int) -> "rich.progress.Progress":
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=24),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.fields[note]}", markup=False),
            progress.TimeRemainingColumn() if self._total else progress.TimeElapsedColumn(),
            console=Console(stderr=True, soft_wrap=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task(printable(self._label), total=self._total, completed=done, note="")
        bar.start()
        return bar
