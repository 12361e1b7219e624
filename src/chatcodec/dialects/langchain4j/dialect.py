"""The two LangChain4j dialects."""

from chatcodec.dialects import rules
from chatcodec.dialects.base import Abilities, Dialect
from chatcodec.dialects.langchain4j import releases
from chatcodec.dialects.langchain4j.flat import FlatReader, FlatWriter
from chatcodec.dialects.langchain4j.read import LangChain4jReader
from chatcodec.dialects.langchain4j.write import LangChain4jWriter

LANGCHAIN4J = Dialect(
    name="langchain4j",
    summary="LangChain4j's ChatMessageSerializer JSON; any release from 0.26 on can be named",
    family="langchain4j",
    reader=LangChain4jReader,
    writer=LangChain4jWriter,
    abilities=releases.abilities,
    variants=("0.36", "1.10", releases.NEWEST),
)

_FLAT = Abilities(rules=rules.LANGCHAIN4J)
LANGCHAIN4J_FLAT = Dialect(
    name="langchain4j-flat",
    summary="the {type, message} file store for LangChain4j",
    family="langchain4j-flat",
    reader=FlatReader,
    writer=FlatWriter,
    abilities=lambda variant: _FLAT if variant is None else None,
)
