"""The dialects by name."""

from difflib import get_close_matches
from functools import cache

from chatcodec.dialects import plugins
from chatcodec.dialects.anthropic.dialect import ANTHROPIC
from chatcodec.dialects.base import Dialect, Target
from chatcodec.dialects.canonical import CANONICAL
from chatcodec.dialects.gemini.dialect import GEMINI
from chatcodec.dialects.langchain.dialect import LANGCHAIN_FUNCTIONS, LANGCHAIN_JS, LANGCHAIN_PY
from chatcodec.dialects.langchain4j.dialect import LANGCHAIN4J, LANGCHAIN4J_FLAT
from chatcodec.dialects.openai.dialect import OPENAI, OPENAI_FUNCTIONS
from chatcodec.dialects.openai_responses.dialect import OPENAI_RESPONSES
from chatcodec.model import UsageError

# Where several read an input alike, detection names the first.
BUILT_IN = (
    OPENAI,
    OPENAI_FUNCTIONS,
    LANGCHAIN_PY,
    LANGCHAIN_JS,
    LANGCHAIN_FUNCTIONS,
    LANGCHAIN4J,
    LANGCHAIN4J_FLAT,
    ANTHROPIC,
    GEMINI,
    OPENAI_RESPONSES,
    CANONICAL,
)
_BY_NAME = {dialect.name: dialect for dialect in BUILT_IN}


def names() -> list[str]:
    """The dialects that can be used, outside ones included."""
    return sorted([*_BY_NAME, *(dialect.name for dialect in outside())])


def outside() -> list[Dialect]:
    """Other packages' dialects. None can take a built-in one's name."""
    found = plugins.installed().items()
    return [dialect for name, dialect in found if isinstance(dialect, Dialect) and name not in _BY_NAME]


def faults() -> list[str]:
    """Why each outside dialect that `names` leaves out cannot be used."""
    return [
        found if isinstance(found, str) else f"an outside dialect is ignored, as {name!r} is built in"
        for name, found in plugins.installed().items()
        if isinstance(found, str) or name in _BY_NAME
    ]


@cache
def families() -> tuple[Dialect, ...]:
    """The first built-in dialect of each family; its reader reads them all."""
    first: dict[str, Dialect] = {}
    return tuple(dialect for dialect in BUILT_IN if first.setdefault(dialect.family, dialect) is dialect)


@cache
def lookup(name: str) -> Target:
    """The target for `name` or `name@variant`."""
    base, at, variant = name.lower().partition("@")
    dialect = _BY_NAME.get(base) or plugins.installed().get(base)
    if isinstance(dialect, str):
        raise UsageError(dialect)
    if dialect is None:
        close = [each for each in names() if each.startswith(f"{base}-")]
        close = close or get_close_matches(base, names(), n=1)
        hint = f"did you mean {' or '.join(close)}?" if close else f"the dialects are {', '.join(names())}"
        raise UsageError(f"there is no dialect {base!r}; {hint}")
    abilities = dialect.abilities(variant if at else None)
    if abilities is None:
        known = f"it has {', '.join(dialect.variants)}" if dialect.variants else "it has none"
        raise UsageError(f"{base} has no variant {variant!r}; {known}")
    return Target(dialect, variant if at else None, abilities)
