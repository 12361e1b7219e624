"""Convert conversations from JSON Lines or Parquet to Parquet, on Spark.

spark-submit examples/spark_job.py chats.jsonl converted --to openai
spark-submit examples/spark_job.py rows converted --to openai --column message --key session_id --order id
"""

import argparse
import sys

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from chatcodec.spark import assemble, convert


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Convert conversations to Parquet.")
    parser.add_argument("input", help="JSON Lines, one conversation a line; or with --column, Parquet")
    parser.add_argument("output", help="a folder that does not exist yet")
    parser.add_argument("--to", required=True, help="the dialect to write")
    parser.add_argument("--from", dest="source", help="the dialect to read; by default it is detected")
    parser.add_argument(
        "--allow",
        action="extend",
        type=lambda codes: codes.split(","),
        default=[],
        help="content losses to accept, joined with commas, or all",
    )
    parser.add_argument("--column", help="the Parquet column that holds the JSON")
    parser.add_argument("--key", help="for a row per message: the column with the conversation's id")
    parser.add_argument("--order", nargs="+", help="for a row per message: the columns that order them")
    options = parser.parse_args(arguments)
    if (options.key or options.order) and not (options.key and options.order and options.column):
        parser.error("a row per message needs --column, --key and --order")
    return options


def read(spark: SparkSession, options: argparse.Namespace) -> tuple[DataFrame, str]:
    """The input, and the name of its column of conversations."""
    if options.column is None:
        # As text: read.json would force every message into one inferred schema.
        return spark.read.text(options.input).where(sql.col("value").rlike(r"\S")), "value"
    table = spark.read.parquet(options.input)
    if options.key:
        return assemble(table, options.key, options.order, options.column), "messages"
    return table, options.column


def run(spark: SparkSession, options: argparse.Namespace) -> int:
    """Write the output, print a summary, and return the exit status."""
    frame, column = read(spark, options)
    # A line of JSON Lines has no other column for its id, so the output keeps it.
    converted = convert(frame, column, options.to, options.source, options.allow, record=not options.column)
    failed = sql.col("error").isNotNull()
    # Only a row that failed keeps its input, for another try.
    converted.withColumn(column, sql.when(failed, sql.col(column))).write.parquet(options.output)

    written = spark.read.parquet(options.output)
    total, failures = written.count(), written.where(failed).count()
    print(f"{total} read = {total - failures} converted + {failures} failed")
    losses = written.where(~failed).select(sql.inline("losses"))
    for code, kind, count in sorted(losses.groupBy("code", "kind").count().collect()):
        print(f"{count:>8}  {code}  {kind}")
    return 1 if failures else 0


if __name__ == "__main__":
    chosen = parse_options(sys.argv[1:])
    with SparkSession.builder.appName("chatcodec").getOrCreate() as session:
        status = run(session, chosen)
    sys.exit(status)
