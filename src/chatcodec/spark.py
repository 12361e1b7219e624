"""Convert the conversations of a Spark DataFrame. Needs the extra `spark`, on the executors too."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from operator import or_

import pyarrow as pa
from msgspec.structs import astuple
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.functions import arrow_udf
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import (
    ArrayType,
    BinaryType,
    DataType,
    IntegerType,
    StringType,
    StructField,
    StructType,
)

from chatcodec import codec
from chatcodec.files.records import parse_message
from chatcodec.model import ChatcodecError, DecodeError, Loss, LossError, UsageError

# A conversation's JSON, or the JSON of each of its messages.
_Cell = bytes | list[bytes | None] | None
_Converter = Callable[[codec.Data], codec.Result]

_TEXT = (StringType, BinaryType)
_LOSS = StructType(
    [
        StructField(name, IntegerType() if name == "message" else StringType())
        for name in Loss.__struct_fields__
    ]
)
_OUTCOME = StructType().add("output", StringType()).add("losses", ArrayType(_LOSS)).add("error", StringType())


def convert(
    frame: DataFrame,
    column: str | Column,
    to: str,
    source: str | None = None,
    allow: codec.Allow = (),
    *,
    signatures_from: str | None = None,
    record: bool = False,
) -> DataFrame:
    """`frame` with the columns `output`, `losses` and `error` added; a row has an output or an error.

    `column` holds each conversation as JSON text, or as an array with the JSON text of each message.
    The other arguments are those of `chatcodec.convert`.
    """
    allow = [allow] if isinstance(allow, str) else list(allow)
    # A wrong option fails here, and not once in every row.
    codec.check_options(to, source, allow, signatures_from)
    if taken := [name for name in frame.columns if name.lower() in _OUTCOME.names]:
        raise UsageError(f"the DataFrame already has a column {taken[0]!r}; rename it first")
    converter = partial(
        codec.convert, to=to, source=source, allow=allow, signatures_from=signatures_from, record=record
    )

    def chatcodec_convert(batch: pa.Array) -> pa.Array:
        # One by one, a cell is still in the processor's cache when it is parsed, and its memory is reused.
        outcomes = [_outcome(cell.as_py(), converter) for cell in batch]
        return pa.array(outcomes, to_arrow_type(_OUTCOME))

    # PySpark's stubs ask for a `functionType`, against which PySpark itself warns.
    function = arrow_udf(chatcodec_convert, _OUTCOME)  # type: ignore[call-overload]
    # Spark would otherwise convert every row a second time for a filter on the outcome.
    function = function.asNondeterministic()
    converted = frame.withColumn("_chatcodec", function(_as_bytes(frame, column)))
    return converted.select("*", "_chatcodec.*").drop("_chatcodec")


def assemble(
    frame: DataFrame, key: str, order: str | Column | Sequence[str | Column], message: str | Column
) -> DataFrame:
    """A table with a row per message as one with a row per conversation: `key`, `messages` and `problem`.

    Where the rows' order or conversation is in doubt, `problem` says why and `messages` is null.
    """
    ranks = [order] if isinstance(order, (str, Column)) else list(order)
    for rank in ranks:
        if isinstance(_type_of(frame, rank), StringType):
            raise UsageError(
                "the order is text, in which 10 comes before 9; cast it to a number or a timestamp"
            )
    rows = frame.select(
        sql.col(key).alias("key"),
        sql.struct(*(_column(rank).alias(f"rank{at}") for at, rank in enumerate(ranks))).alias("place"),
        _column(message).alias("message"),
    )
    unplaced = reduce(or_, (sql.col(f"place.rank{at}").isNull() for at in range(len(ranks))))
    grouped = rows.groupBy("key").agg(
        sql.sort_array(sql.collect_list(sql.struct("place", "message"))).alias("rows"),
        sql.bool_or(unplaced).alias("unplaced"),
    )
    tied = sql.size(sql.array_distinct("rows.place")) < sql.size("rows")
    problem = (
        sql.when(sql.col("key").isNull(), "these rows name no conversation")
        .when(sql.col("unplaced"), "a row has no place in the order")
        .when(tied, "two rows have the same place in the order")
    )
    messages = sql.when(problem.isNull(), sql.col("rows.message"))
    return grouped.select(sql.col("key").alias(key), messages.alias("messages"), problem.alias("problem"))


def _column(column: str | Column) -> Column:
    return sql.col(column) if isinstance(column, str) else column


def _type_of(frame: DataFrame, column: str | Column) -> DataType:
    return frame.select(column).schema[0].dataType


def _as_bytes(frame: DataFrame, column: str | Column) -> Column:
    """Spark's strings may hold invalid UTF-8, on which Arrow would fail the whole batch."""
    kind = _type_of(frame, column)
    if isinstance(kind, _TEXT):
        return _column(column).cast("binary")
    if isinstance(kind, ArrayType) and isinstance(kind.elementType, _TEXT):
        return _column(column).cast("array<binary>")
    raise UsageError(
        f"the column is of type {kind.typeName()}, and not JSON text or an array of JSON texts; "
        "read JSON Lines with spark.read.text, since an inferred schema changes the data"
    )


def _outcome(cell: _Cell, converter: _Converter) -> tuple[object, ...]:
    try:
        result = converter(_data(cell))
        return result.data, _loss_rows(result.losses), None
    except LossError as error:
        return None, _loss_rows(error.losses), _encoded(error)
    except ChatcodecError as error:
        return None, [], _encoded(error)
    except Exception as error:
        # A fault of ours costs its row only. Its text is left out, as it may quote a message.
        return None, [], f"chatcodec failed with {type(error).__name__}; please report this"


def _data(cell: _Cell) -> codec.Data:
    if cell is None:
        raise DecodeError("the conversation is null")
    if isinstance(cell, bytes):
        return cell
    try:
        return [parse_message(text and text.decode(), f"$[{index}]") for index, text in enumerate(cell)]
    except UnicodeError:
        raise DecodeError("a message is not UTF-8", remedy="mend it or export it again") from None


def _loss_rows(losses: Iterable[Loss]) -> list[tuple[object, ...]]:
    return list(map(astuple, losses))


def _encoded(error: Exception) -> bytes:
    # An error's path may name a key with half an emoji, which UTF-8 has no form for.
    return str(error).encode(errors="backslashreplace")
