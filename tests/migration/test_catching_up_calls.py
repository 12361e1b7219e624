"""Catch-up where a window or a run ends among tool calls and their results."""

import pytest

from chatcodec import decode, encode, migrate
from chatcodec.edits import Edits
from chatcodec.history.pairing import calls, pair
from chatcodec.model import AssistantMessage, Conversation, Text, ToolCall, ToolResult, UserMessage


def history(words):
    """ "f:1+g:2" calls the tools f and g with these ids, and "x=f:1" is the result x of the first."""
    messages = []
    for word in words.split():
        text, is_result, call = word.partition("=")
        if is_result:
            name, call_id = call.split(":")
            messages.append(ToolResult((Text(text),), name=name, call_id=call_id or None))
        elif ":" in word:
            named = (each.split(":") for each in word.split("+"))
            messages.append(
                AssistantMessage(tuple(ToolCall(name, "{}", id=id or None) for name, id in named))
            )
        else:
            messages.append(UserMessage((Text(word),)))
    return messages


@pytest.fixture
def catch_up(tmp_path):
    def run(to, *windows, **options):
        """The last run's report, and the target's messages before and after it."""
        source, target, held = tmp_path / "source.jsonl", tmp_path / "target.jsonl", []
        for window in windows:
            source.write_bytes(encode(Conversation(tuple(history(window)), id="s"), "canonical").data)
            report = migrate(source, target, to, allow="all", **options)
            held.append(decode(target.read_bytes(), to).messages)
        return report, *held[-2:]

    return run


def answers(messages):
    """For each result's text, the number of its call."""
    places = [place for place, _ in calls(messages)]
    return {messages[at].text: places.index(place) for at, place in pair(messages).items()}


@pytest.mark.parametrize("to", ["openai", "anthropic", "langchain4j", "canonical"])
@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [
        ("u f:+f: x=f:", "x=f: y=f:", {"x": 0, "y": 1}),
        ("u g:+f: x=g:", "x=g: y=f: v", {"x": 0, "y": 1}),
        ("u f:1+f:2 x=f:1", "x=f:1 y=f:2", {"x": 0, "y": 1}),
        # The ids were made anew for each window.
        ("u f:1 x=f:1 v f:2+f:3", "v f:1+f:2 y=f:2 z=f:1", {"x": 0, "y": 2, "z": 1}),
        ("u f:1 x=f:1 v", "v f:1 y=f:1", {"x": 0, "y": 1}),
    ],
)
def test_each_result_stays_with_its_call_and_no_id_repeats(catch_up, to, first, later, expected):
    report, _, after = catch_up(to, first, later)
    assert (report.written, answers(after)) == (1, expected)
    ids = [call.id for _, call in calls(after) if call.id]
    assert len(set(ids)) == len(ids)


def test_a_new_id_is_counted_and_a_later_result_finds_it(catch_up):
    windows = ["u f:1 x=f:1 v", "v f:1", "v f:1 y=f:1"]
    assert catch_up("canonical", *windows[:2])[0].losses == {"rewritten-id": 1}
    assert answers(catch_up("canonical", *windows[1:])[2]) == {"x": 0, "y": 1}


def test_ids_that_the_source_itself_repeats_stay(catch_up):
    _, _, after = catch_up("openai", "u f:1 x=f:1 v", "u f:1 x=f:1 v f:1 y=f:1")
    assert [call.id for _, call in calls(after)] == ["1", "1"]


def test_a_window_of_legacy_calls_that_is_upgraded(catch_up):
    _, _, after = catch_up("openai", "u f: x=f: v", "v f: y=f:", edits=Edits(upgrade=True))
    assert (answers(after), len({call.id for _, call in calls(after)})) == ({"x": 0, "y": 1}, 2)


@pytest.mark.parametrize(
    ("to", "first", "later"),
    [
        ("openai-functions", "u f:1+f:2", "f:1+f:2 x=f:1"),
        ("openai-functions", "u f:1+g:2+f:3 x=f:1", "f:1+g:2+f:3 x=f:1 y=g:2"),
        ("openai-functions", "f:1 x=f:1 u g:2+f:3", "f:1 x=f:1 u g:2+f:3 y=g:2"),
        ("openai-functions", "g:1+f:2", "g:1+f:2 x=g:1 y=f:2 g:3+f:4"),
        ("langchain-functions", "u g:1+f:2+f:3 z=f:3 y=f:2", "z=f:3 y=f:2 x=g:1"),
        ("openai", "u f:1+f:2 x=f:1", "x=f:8 y=f:9"),
        ("openai", "u f:1+f:2+g:3 z=g:3", "z=g:1 x=f:2"),
        ("openai", "u f:1+f:2+g:3 x=f:1", "x=f:1 z=g:2"),
    ],
)
def test_a_result_without_a_sure_place_is_a_conflict(catch_up, to, first, later):
    report, before, after = catch_up(to, first, later)
    assert ([rejection.cause for rejection in report.rejections], after) == (["conflict"], before)
