"""The kinds of value that arguments take, which refuse a store given in place of a name or a file."""

import os
from pathlib import Path
from typing import Any

import click

_FOR_MIGRATE = "goes only in SOURCE or TARGET of chatcodec migrate"


class _Name(click.types.StringParamType):
    """A dialect, layout, provider or loss code. An error about an unknown one would repeat a password."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if "://" in value:
            self.fail(f"a URL {_FOR_MIGRATE}.", param, ctx)
        return value


class _File(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        NAME.convert(value, param, ctx)
        if not value:
            self.fail("the name is empty.", param, ctx)
        if value == "-":
            if not self.allow_dash:
                self.fail("give a file's name, not '-'.", param, ctx)
        elif value.endswith(("/", os.sep)) or os.path.isdir(value):
            self.fail(f"{value!r} is a folder, which {_FOR_MIGRATE}; name a file.", param, ctx)
        return super().convert(value, param, ctx)


NAME = _Name()
FILE = _File(dir_okay=False, path_type=Path)
INPUT = _File(dir_okay=False, allow_dash=True)
OUTPUT = _File(dir_okay=False, allow_dash=True, path_type=Path)
