"""chatcodec.spark beside langchain-core in a UDF, on two executor processes."""

import json
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from benchmarks import with_langchain
from benchmarks.kinds import write_lines
from benchmarks.report import Run, table, times
from benchmarks.timing import in_turns, ratio
from chatcodec.spark import convert
from tests.support.spark import cluster


def contenders(lines: DataFrame) -> dict[str, DataFrame]:
    """Each turns the column `value` into `output`."""
    # The executors cannot import this package.
    cloudpickle.register_pickle_by_value(with_langchain)

    def convert_line(line: str) -> str:
        record = json.loads(line)
        return json.dumps({"id": record["id"], "messages": with_langchain.to_openai(record["messages"])})

    def convert_batch(batch: pa.Array) -> pa.Array:
        return pa.array(map(convert_line, batch.to_pylist()), pa.string())

    def leave_batch(batch: pa.Array) -> pa.Array:
        return batch

    functions = {
        "langchain-core, plain UDF": sql.udf(convert_line, "string", useArrow=False),
        "langchain-core, Arrow UDF": sql.arrow_udf(convert_batch, "string"),
        "the limit: an Arrow UDF that does nothing": sql.arrow_udf(leave_batch, "string"),
    }
    frames = {name: lines.select(function("value").alias("output")) for name, function in functions.items()}
    return frames | {"chatcodec": convert(lines, "value", "openai", record=True).drop("value")}


def _compute(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def spark(run: Run) -> Iterator[str]:
    """JSON Lines from LangChain to OpenAI into a sink that keeps nothing, by the wall, after a warm-up."""
    with tempfile.TemporaryDirectory() as folder, cluster() as session:
        source = Path(folder, "chats.jsonl")
        messages = write_lines(source, run.seed, run.size(20_000))
        frames = contenders(session.read.text(str(source)))
        jobs = [partial(_compute, frame) for frame in frames.values()]
        seconds = [taken[1:] for taken in in_turns(*jobs, rounds=1 + run.rounds(3), clock=time.perf_counter)]
    rows = [
        [name, f"{messages / median(taken):,.0f}", times(ratio(seconds[0], taken))]
        for name, taken in zip(frames, seconds, strict=True)
    ]
    yield table([f"{messages:,} messages", "messages a second", "speed over the plain UDF"], rows)
