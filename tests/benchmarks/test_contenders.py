"""The benchmarks' contenders do the same job, and the fidelity table's judge is fair. Nothing is timed."""

import json
from itertools import permutations

import pytest

import chatcodec
from benchmarks import command, fidelity, library, migration, with_rosetta
from benchmarks.kinds import KINDS, Kind, write_lines
from benchmarks.report import Run
from benchmarks.supported import supported_inputs
from benchmarks.timing import python, ratio

RUN = Run(seed=7, quick=True)


def assert_same_content(*outputs):
    first, *others = (chatcodec.decode(output).messages for output in outputs)
    assert first
    for other in others:
        assert chatcodec.differences(first, other, content_only=True) == []


@pytest.mark.parametrize("name", KINDS)
def test_langchain_core_writes_what_we_write(name):
    kind = KINDS[name](RUN)
    kind = Kind(*([chat[:200] for chat in chats[:3]] for chats in kind[:2]), kind.escaped)
    for chats, ours, theirs in library.directions(kind).values():
        for chat, text in zip(chats, kind.texts(chats), strict=True):
            assert_same_content(
                text, ours(text).data, library.through_json(theirs)(text), ours(chat).value, theirs(chat)
            )


@pytest.mark.parametrize(("source", "target"), list(permutations(with_rosetta.PROVIDERS, 2)))
def test_llm_rosetta_writes_what_we_write(source, target):
    ours, theirs = library.rosetta_jobs(source, target)
    for request in library.requests(RUN, source):
        assert b"://" not in request, "llm-rosetta would download it"
        assert_same_content(request, ours(request), theirs(request))


def assert_same_files(ours, theirs):
    for pair in zip(chatcodec.iter_decode(ours), chatcodec.iter_decode(theirs), strict=True):
        assert chatcodec.same_meaning(*pair)
    assert ours.stat().st_size


def test_the_scripts_write_what_the_commands_write(tmp_path):
    lines, table = tmp_path / "chats.jsonl", tmp_path / "chats.db"
    outputs = [tmp_path / f"{number}.jsonl" for number in range(4)]
    write_lines(lines, RUN.seed, 5)
    command.ours(lines, outputs[0])
    command.script(lines, outputs[1])
    assert_same_files(*outputs[:2])
    migration.make_store(table, 100, RUN.seed)
    migration.migrate(table, outputs[2], "openai", 100)
    python("-c", migration.RIVAL, table, outputs[3])
    assert_same_files(*outputs[2:])


def test_a_ratio_is_the_median_of_the_rounds_ratios():
    assert ratio([2, 30, 400], [1, 3, 100]) == 4


def user(content, **fields):
    return {"messages": [{"role": "user", "content": content, **fields}]}


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        (user("a b", name="ida"), "exact"),
        (user([{"type": "text", "text": "a b"}], name="ida", id="new"), "respelled"),
        (user([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}], name="ida"), "reshaped"),
        (user("a b"), "metadata changed silently"),
        (user("a", name="ida"), "content changed silently"),
    ],
)
def test_the_judge_tells_harmless_changes_from_losses(output, verdict):
    assert fidelity.judge(lambda _: output, user("a b", name="ida"), "openai").verdict == verdict


def test_the_judge_notices_a_warning_or_an_error():
    (trip, _) = fidelity.trips("openai")["llm-rosetta"]
    orphan = {"messages": [{"role": "tool", "tool_call_id": "c1", "content": "4"}]}
    assert fidelity.judge(trip, orphan, "openai").verdict == "warned"
    assert fidelity.judge(lambda _: 1 / 0, orphan, "openai").verdict == "raised"


def test_the_rivals_get_only_what_the_sdks_take_and_nothing_to_download():
    inputs = supported_inputs()
    assert all(inputs.values())
    assert "parallel-calls" in inputs["openai"]
    assert "reasoning_content" not in json.dumps(inputs["openai"])
    assert "://" not in json.dumps(inputs["gemini"])
