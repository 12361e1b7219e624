"""Coloured, wrapped lines on standard output. All text passes through `printable`, so it stays text."""

import io
import sys

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from chatcodec.cli.terminal import printable

# A text and its style, such as "bold red".
Span = tuple[str, str]

_NARROWEST_TEXT = 20


class Screen:
    def __init__(self) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        # It knows the width, and follows NO_COLOR and FORCE_COLOR.
        self._console = Console()
        self.width = self._console.width
        self._coloured = self._console.is_terminal and not (
            self._console.no_color or self._console.is_dumb_terminal
        )

    def write(self, *spans: Span, margin: Span = ("", ""), first: Span | None = None) -> None:
        """Wrap the spans beside `margin`; the first line has `first` instead, which is as wide."""
        width = max(self.width - cell_len(margin[0]), _NARROWEST_TEXT)
        safe = [(printable(text.replace("\r\n", "\n"), "\n\t").expandtabs(4), style) for text, style in spans]
        text = Text.assemble(*safe)
        fits = "\n" not in text.plain and text.cell_len <= width
        for number, line in enumerate([text] if fits else text.wrap(self._console, width, overflow="fold")):
            row = Text.assemble(first if first and not number else margin, line)
            row.rstrip()
            sys.stdout.write((self._painted(row) if self._coloured else row.plain) + "\n")

    def _painted(self, row: Text) -> str:
        pieces = row.render(self._console)
        return "".join(piece.style.render(piece.text) if piece.style else piece.text for piece in pieces)


def one_line(text: str, length: int = 60) -> str:
    """A name or an id, cut short and with its line breaks written as escapes."""
    return printable(text if len(text) <= length else text[: length - 1] + "…")
