"""chatcodec.spark and the example job, on executors that are processes of their own."""

import json
import os
import random

import pytest
from msgspec.structs import asdict

import chatcodec
from chatcodec.conformance.cases import load_cases
from tests.support.spark import cluster

pytestmark = pytest.mark.live

HELLO = '[{"role":"user","content":"Hei, Tromsø"}]'
AUDIO = '[{"type":"ai","data":{"content":[{"type":"audio","url":"https://example.com/a.mp3"}]}}]'


@pytest.fixture(scope="module")
def spark():
    with cluster() as session:
        yield session


@pytest.fixture
def on_spark():
    # Imported late, since the other tests run without PySpark.
    from chatcodec import spark

    return spark


@pytest.fixture
def job(spark):
    from examples import spark_job

    return lambda *arguments: spark_job.run(spark, spark_job.parse_options(list(map(str, arguments))))


def said(text):
    return json.dumps({"type": "human", "data": {"content": text}})


def texts(output):
    return [message["content"] for message in json.loads(output)]


def locally(data, to, **options):
    try:
        result = chatcodec.convert(data, to, **options)
    except chatcodec.ChatcodecError as error:
        losses = [asdict(loss) for loss in getattr(error, "losses", ())]
        return {"output": None, "losses": losses, "error": str(error)}
    return {"output": result.data.decode(), "losses": [asdict(loss) for loss in result.losses], "error": None}


def test_the_work_is_done_by_two_other_java_processes(spark):
    def executor(_):
        import time

        time.sleep(1)
        # A Python worker is forked by a daemon, whose parent is the executor.
        with open(f"/proc/{os.getppid()}/stat") as status:
            return int(status.read().rpartition(")")[2].split()[1])

    executors = set(spark.sparkContext.parallelize(range(4), 4).map(executor).collect())
    assert len(executors) == 2
    assert spark._jvm.ProcessHandle.current().pid() not in executors


@pytest.mark.parametrize(
    ("to", "options"),
    [("openai", {}), ("langchain4j", {"allow": "all", "record": True}), ("langchain-py@constructor", {})],
)
def test_every_fixture_comes_out_as_it_does_locally(spark, on_spark, to, options):
    inputs = {case.name: case.data if case.input_file else case.data.encode() for case in load_cases()}
    frame = spark.createDataFrame(list(inputs.items()), "name string, chat binary").repartition(4)
    rows = on_spark.convert(frame, "chat", to, **options).drop("chat").collect()
    expected = {name: {"name": name} | locally(data, to, **options) for name, data in inputs.items()}
    assert {row.name: row.asDict(recursive=True) for row in rows} == expected
    assert {row.error is None for row in rows} == {True, False}


def test_a_bad_row_costs_only_itself(spark, on_spark):
    cells = {
        "good": HELLO.encode(),
        "null": None,
        "cut short": b'[{"role":"us',
        "not UTF-8": b'[{"role":"user","content":"\xff"}]',
        "too deep": b"[" * 100_000,
        "refused": AUDIO.encode(),
        "half an emoji": rb'[{"role":"user","content":"\ud83d","\ud83d":1}]',
        "half an emoji in an error": rb'[{"role":"user","\ud83d":"text"}]',
    }
    frame = spark.createDataFrame(list(cells.items()), "name string, raw binary").coalesce(1)
    converted = on_spark.convert(frame, frame.raw.cast("string"), "langchain4j")
    assert converted.columns == ["name", "raw", "output", "losses", "error"]
    rows = {row.name: row for row in converted.collect()}
    assert {name for name, row in rows.items() if row.output} == {"good", "half an emoji"}
    assert all((row.output is None) != (row.error is None) for row in rows.values())
    assert not any("chatcodec failed" in (row.error or "") for row in rows.values())
    assert rows["null"].error == "$: the conversation is null"
    assert [loss.code for loss in rows["refused"].losses] == ["audio"]


def test_a_fault_of_ours_becomes_an_error_without_the_text(on_spark):
    def broken(data):
        raise KeyError(data)

    assert on_spark._outcome(b"secret", broken) == (
        None,
        [],
        "chatcodec failed with KeyError; please report this",
    )


def test_a_filter_converts_no_row_twice(spark, on_spark, capsys):
    frame = spark.createDataFrame([(HELLO,)], "chat string")
    on_spark.convert(frame, "chat", "openai").where("error IS NULL").explain()
    assert capsys.readouterr().out.count("ArrowEvalPython") == 1


def test_wrong_usage_is_refused_before_any_job(spark, on_spark):
    frame = spark.createDataFrame([], "chat string, parsed array<struct<role string>>, seq string")
    for arguments, options, words in [
        ((frame, "chat", "opnai"), {}, "did you mean openai"),
        ((frame, "chat", "openai"), {"allow": ["audi"]}, "did you mean audio"),
        ((frame, "chat", "openai"), {"signatures_from": "acme"}, "no provider"),
        ((frame, "parsed", "openai"), {}, "spark.read.text"),
        ((frame.withColumnRenamed("seq", "Error"), "chat", "openai"), {}, "already has a column 'Error'"),
    ]:
        with pytest.raises(chatcodec.UsageError, match=words):
            on_spark.convert(*arguments, **options)
    with pytest.raises(chatcodec.UsageError, match="10 comes before 9"):
        on_spark.assemble(frame, "chat", "seq", "chat")


def test_rows_are_assembled_in_order_or_not_at_all(spark, on_spark):
    rows = [(name, at // 10, at % 10, said(f"{name} {at}")) for name in ("ida", "Ida") for at in range(120)]
    rows += [("tied", 1, 1, said("a")), ("tied", 1, 1, said("b")), ("unplaced", 1, None, said("a"))]
    rows += [(None, 1, 1, said("a")), ("null", 1, 1, said("a")), ("null", 1, 2, None)]
    # Joined with a comma, these two would pass for one message.
    rows += [("cut", 1, 1, '{"role":"user"'), ("cut", 1, 2, '"content":"a"}')]
    random.Random(1).shuffle(rows)
    table = spark.createDataFrame(rows, "session string, day int, line int, message string").repartition(4)
    assembled = on_spark.assemble(table, "session", ["day", "line"], "message")
    found = {row.session: row for row in on_spark.convert(assembled, "messages", "openai").collect()}
    for name in ("ida", "Ida"):
        assert texts(found.pop(name).output) == [f"{name} {at}" for at in range(120)]
    assert all(row.output is None for row in found.values())
    assert {name: row.problem or row.error.partition(";")[0] for name, row in found.items()} == {
        "tied": "two rows have the same place in the order",
        "unplaced": "a row has no place in the order",
        None: "these rows name no conversation",
        "null": "$[1]: a stored message is no JSON object",
        "cut": "$[0]: a stored message is no JSON object",
    }


def test_the_job_converts_json_lines_and_keeps_what_failed(spark, job, tmp_path, capsys):
    good = '{"id":"ida","messages":[{"type":"human","data":{"content":"Hei","id":"m1"}}]}'
    (tmp_path / "chats.jsonl").write_bytes(f"\ufeff{good}\r\n\r\n[broken\r\n".encode())
    assert job(tmp_path / "chats.jsonl", tmp_path / "out", "--to", "openai") == 1
    assert capsys.readouterr().out == "2 read = 1 converted + 1 failed\n       1  message-id  metadata\n"
    assert {(row.value, row.output) for row in spark.read.parquet(str(tmp_path / "out")).collect()} == {
        (None, '{"id":"ida","messages":[{"role":"user","content":"Hei"}]}'),
        ("[broken", None),
    }


def test_the_job_takes_loss_codes_as_the_command_does():
    from examples import spark_job

    arguments = ["in", "out", "--to", "openai", "--allow", "image,audio", "--allow", "video"]
    assert spark_job.parse_options(arguments).allow == ["image", "audio", "video"]


def test_the_benchmarks_contenders_do_the_same_job(spark, tmp_path):
    from benchmarks.kinds import write_lines
    from benchmarks.spark import contenders

    write_lines(tmp_path / "chats.jsonl", seed=1, count=5)
    frames = contenders(spark.read.text(str(tmp_path / "chats.jsonl")))
    ours, *others = (
        [chatcodec.decode(row.output) for row in frames[name].collect()] for name in reversed(frames)
    )
    assert len(ours) == 5
    for theirs in others:
        assert all(chatcodec.same_meaning(*pair) for pair in zip(ours, theirs, strict=True))


def test_the_job_converts_parquet_of_either_shape(spark, job, tmp_path):
    rows = [(2, "ida", said("second")), (1, "ida", said("first"))]
    spark.createDataFrame(rows, "id long, session_id string, message string").write.parquet(f"{tmp_path}/in")
    options = ["--to", "openai", "--column", "message"]
    assert job(tmp_path / "in", tmp_path / "each", *options) == 0
    each = spark.read.parquet(f"{tmp_path}/each").collect()
    assert {row.id: texts(row.output) for row in each} == {1: ["first"], 2: ["second"]}
    assert job(tmp_path / "in", tmp_path / "whole", *options, "--key", "session_id", "--order", "id") == 0
    (whole,) = spark.read.parquet(f"{tmp_path}/whole").collect()
    assert (whole.session_id, texts(whole.output)) == ("ida", ["first", "second"])
