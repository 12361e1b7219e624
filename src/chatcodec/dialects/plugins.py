"""Dialects that other packages add, through the entry-point group `chatcodec.dialects`."""

from functools import cache

from chatcodec.dialects.base import Dialect

GROUP = "chatcodec.dialects"


@cache
def installed() -> dict[str, Dialect | str]:
    """Each outside dialect by name, or why it cannot be used. This runs other packages' code."""
    # It takes longer to import than all of chatcodec.
    from importlib.metadata import entry_points

    found: dict[str, Dialect | str] = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, entry.value)):
        name = entry.name.lower()
        try:
            dialect = entry.load()
            fault = "another package has a dialect of that name" if name in found else _fault(dialect, name)
        except Exception as error:
            fault = f"loading it raised {type(error).__name__}: {str(error).partition(chr(10))[0]}"
        package = entry.dist.name if entry.dist else entry.module
        broken = f"the dialect {name!r} of the package {package} is broken: {fault}; upgrade or uninstall it"
        found[name] = broken if fault else dialect
    return found


def _fault(dialect: object, name: str) -> str | None:
    if not isinstance(dialect, Dialect):
        return "its entry point is no Dialect"
    if dialect.name != name:
        return f"it calls itself {dialect.name!r}"
    if any(dialect.abilities(variant) is None for variant in (None, *dialect.variants)):
        return "it has no abilities for its default or for a listed variant"
    return None
