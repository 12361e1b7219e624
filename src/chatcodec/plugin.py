"""What a package needs to add a dialect. See docs/plugins.md."""

from chatcodec.dialects.base import Abilities, Dialect
from chatcodec.dialects.reader import MAYBE, NO, SURE, Reader
from chatcodec.dialects.wire import Inner, Wire, load
from chatcodec.dialects.writer import Writer
from chatcodec.history.rules import Rules, Shape

__all__ = [
    "MAYBE",
    "NO",
    "SURE",
    "Abilities",
    "Dialect",
    "Inner",
    "Reader",
    "Rules",
    "Shape",
    "Wire",
    "Writer",
    "load",
]
