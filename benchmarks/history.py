"""History operations against langchain-core's, and how their time grows. Every figure is a ratio."""

import operator
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

from langchain_core import messages as langchain

from benchmarks.report import Run, table, times
from benchmarks.timing import in_turns, ratio
from chatcodec import building, to_langchain
from chatcodec.dialects.rules import OPENAI
from chatcodec.history.checks import check
from chatcodec.history.meaning import differences, same_meaning
from chatcodec.history.merging import merge_chunks, merge_runs
from chatcodec.history.removals import apply_removals, update
from chatcodec.history.repairs import repair
from chatcodec.history.selecting import filter_messages, trim
from chatcodec.history.transcript import transcript
from chatcodec.history.upgrading import upgrade
from chatcodec.model import Message, Removal, ToolCall
from chatcodec.model.chunks import sum_chunks


def speedup(ours: Callable[[], object], theirs: Callable[[], object], rounds: int = 3) -> float:
    return ratio(*in_turns(theirs, ours, rounds=rounds))


def agent_history(size: int) -> list[Message]:
    """A system message, then turns of question, call, result and answer."""
    messages: list[Message] = [building.system("Be brief.", id="s")]
    for turn in range(size // 4):
        call = building.tool_call("fare", {"route": turn}, id=f"c{turn}")
        messages += [
            building.user(f"What does route {turn} cost?", id=f"q{turn}", name="ann" if turn % 3 else "bob"),
            building.assistant(call, id=f"m{turn}"),
            building.tool_result(call, f"{turn} crowns", id=f"r{turn}"),
            building.assistant(f"It costs {turn} crowns.", id=f"a{turn}"),
        ]
    return messages


def chunk_speedups(count: int) -> dict[str, float]:
    """How many times faster than langchain-core a stream is summed."""
    fields = [{"name": "f", "id": "c", "args": '{"text":"'}] + [
        {"name": None, "id": None, "args": "word "}
    ] * count
    streams: dict[str, tuple[list[Any], list[Any]]] = {
        "text": (
            [building.chunk("word ", id="m") for _ in range(count)],
            [langchain.AIMessageChunk("word ", id="m") for _ in range(count)],
        ),
        "call": (
            [
                building.chunk(ToolCall(f["name"] or "", f["args"], f["id"], index=0), id="m")
                for f in fields[:count]
            ],
            [
                langchain.AIMessageChunk("", tool_call_chunks=[f | {"index": 0}], id="m")
                for f in fields[:count]
            ],
        ),
    }
    ratios = {}
    for kind, (ours, theirs) in streams.items():
        # langchain-core parses the arguments so far at every step, so adding calls takes it quadratic time.
        steps = count if kind == "text" else count // 10
        ratios[f"{steps:,} {kind} chunks with +"] = speedup(
            partial(reduce, operator.add, ours[:steps]), partial(reduce, operator.add, theirs[:steps])
        )
        ratios[f"{count:,} {kind} chunks at once"] = speedup(
            partial(sum_chunks, ours), partial(operator.add, theirs[0], theirs[1:])
        )
    return ratios


def selection_speedups(size: int) -> dict[str, float]:
    """How many times faster than langchain-core's are trim and filter, which here keep pairs together."""
    ours = agent_history(size)
    theirs = to_langchain(ours).messages
    their_trim = partial(langchain.trim_messages, theirs, strategy="last", include_system=True)
    their_filter = partial(langchain.filter_messages, theirs)
    our_filter = partial(filter_messages, ours)
    half = size // 2 + 3

    def their_tokens(messages: list[langchain.BaseMessage]) -> int:
        return sum(len(message.text) for message in messages)

    cases = {
        "trim to 20 messages": (
            partial(trim, ours, 20),
            partial(their_trim, max_tokens=20, token_counter=len),
        ),
        "trim to half": (partial(trim, ours, half), partial(their_trim, max_tokens=half, token_counter=len)),
        "trim by tokens": (
            partial(trim, ours, half * 15, lambda message: len(message.text)),
            partial(their_trim, max_tokens=half * 15, token_counter=their_tokens),
        ),
        "filter by role": (
            partial(our_filter, exclude_roles=["system"]),
            partial(their_filter, exclude_types=["system"]),
        ),
        "filter out the tool role": (
            partial(our_filter, exclude_roles=["tool"]),
            partial(their_filter, exclude_types=["tool"]),
        ),
    }
    for name, options in {
        "filter by name": {"exclude_names": ["bob"]},
        "filter out one result by id": {"exclude_ids": ["r7"]},
        "filter out one exchange": {"exclude_tool_calls": ["c7"]},
        "filter out all exchanges": {"exclude_tool_calls": True},
    }.items():
        cases[name] = partial(our_filter, **options), partial(their_filter, **options)
    # Some of these take under a millisecond, so they get more rounds.
    return {name: speedup(*pair, rounds=15) for name, pair in cases.items()}


def _operations(size: int) -> dict[str, Callable[[], object]]:
    messages = agent_history(size)
    broken = [message for index, message in enumerate(messages) if index % 7]
    chunks = [building.chunk("word ") for _ in range(size)]
    removals = [Removal(id=message.id) for message in messages[::2]]
    repeating = [building.user("go on"), building.assistant("ok")] * (size // 2)
    return {
        "trim": partial(trim, messages, size // 2, lambda message: 1),
        "filter_messages": partial(filter_messages, messages, exclude_roles="tool"),
        "merge_runs": partial(merge_runs, [building.user("word")] * size),
        "merge_chunks": partial(merge_chunks, chunks),
        "apply_removals": partial(apply_removals, messages + removals),
        "update": partial(update, messages, removals),
        "upgrade": partial(upgrade, messages),
        "transcript": partial(transcript, messages),
        "check": partial(check, broken, OPENAI),
        "repair": partial(repair, broken, OPENAI),
        "same_meaning": partial(same_meaning, messages, agent_history(size)),
        "differences": partial(differences, messages, broken),
        "differences, no message unique": partial(
            differences, repeating, [message for index, message in enumerate(repeating) if index % 7]
        ),
    }


def growth(size: int) -> dict[str, float]:
    """Time for a history of that size over that for a tenth of it."""
    small, large = _operations(size // 10), _operations(size)
    return {name: ratio(*in_turns(large[name], small[name], rounds=3)) for name in small}


def history(run: Run) -> Iterator[str]:
    """Operations on histories in memory, on one core."""
    size, large = run.size(10_000), run.size(100_000)
    tables = {
        ("summing a stream", "speed over langchain-core"): chunk_speedups(size),
        (f"{size:,} messages", "speed over langchain-core"): selection_speedups(size),
        (f"{large // 10:,} → {large:,} messages", "time (linear is 10×)"): growth(large),
    }
    for header, ratios in tables.items():
        yield table(header, ([name, times(found)] for name, found in ratios.items()))
