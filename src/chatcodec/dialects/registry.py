"""The dialects by name."""

from difflib import get_close_matches
from functools import cache

from chatcodec.dialects.base import Dialect, Target
from chatcodec.dialects.canonical import CANONICAL
from chatcodec.dialects.langchain.dialect import LANGCHAIN_FUNCTIONS, LANGCHAIN_JS, LANGCHAIN_PY
from chatcodec.dialects.langchain4j.dialect import LANGCHAIN4J, LANGCHAIN4J_FLAT
from chatcodec.dialects.openai.dialect import OPENAI, OPENAI_FUNCTIONS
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
    CANONICAL,
)
_BY_NAME = {dialect.name: dialect for dialect in BUILT_IN}


def names() -> list[str]:
    return sorted(_BY_NAME)


@cache
def families() -> tuple[Dialect, ...]:
    """The first dialect of each family; its reader reads them all."""
    first: dict[str, Dialect] = {}
    return tuple(dialect for dialect in BUILT_IN if first.setdefault(dialect.family, dialect) is dialect)


@cache
def lookup(name: str) -> Target:
    """The target for `name` or `name@variant`."""
    base, at, variant = name.lower().partition("@")
    dialect = _BY_NAME.get(base)
    if dialect is None:
        close = get_close_matches(base, names(), n=1)
        hint = f"did you mean {close[0]}?" if close else f"the dialects are {', '.join(names())}"
        raise UsageError(f"there is no dialect {base!r}; {hint}")
    abilities = dialect.abilities(variant if at else None)
    if abilities is None:
        known = f"it has {', '.join(dialect.variants)}" if dialect.variants else "it has none"
        raise UsageError(f"{base} has no variant {variant!r}; {known}")
    return Target(dialect, variant if at else None, abilities)
