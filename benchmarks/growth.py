"""How the time of a conversion grows with each measure of its input."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import msgspec

import chatcodec
from benchmarks import inputs
from benchmarks.inputs import Chat
from benchmarks.library import Job, to_json
from benchmarks.report import Run, table, times
from benchmarks.timing import in_turns, on_each, ratio
from chatcodec.dialects import registry


def _parallel_calls(seed: int, count: int) -> Chat:
    rng = random.Random(seed)
    exchanges = [inputs.tool_exchange(rng) for _ in range(count)]
    calls = [asking["tool_calls"][0] for asking, *_ in exchanges]
    return [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": None, "tool_calls": calls},
        *(result for _, result, *_ in exchanges),
    ]


def _parts(seed: int, count: int) -> Chat:
    parts = [{"type": "text", "text": chat[0]["content"]} for chat in inputs.single_messages(seed, count)]
    return [{"role": "user", "content": parts}]


def _unknown_keys(seed: int, count: int) -> Chat:
    return [inputs.single_messages(seed, 1)[0][0] | {f"key{number}": number for number in range(count)}]


# What makes the input, and the larger of its two sizes.
_SHAPES: dict[str, tuple[Callable[[int, int], Chat], int]] = {
    "messages": (inputs.long_chat, 10_000),
    "parallel calls": (_parallel_calls, 2000),
    "parts of one message": (_parts, 5000),
    "unknown keys of one message": (_unknown_keys, 5000),
    "bytes of one image": (lambda seed, size: inputs.image_chats(seed, 1, size)[0], 5_000_000),
}


def _growth(run: Run, job: Job, large: bytes, small: list[bytes]) -> float:
    return 10 * ratio(*in_turns(on_each(job, [large]), on_each(job, small), rounds=run.rounds(3)))


def _parse_and_dump(text: bytes) -> bytes:
    return msgspec.json.encode(msgspec.json.decode(text))


def _row(run: Run, make: Callable[[int, int], Chat], size: int) -> list[str]:
    # Ten different small inputs, since a repeated one would stay in the processor's cache.
    chats = [make(run.seed, size), *(make(run.seed + number, size // 10) for number in range(10))]
    ours, limits = [], []
    for source in registry.names():
        large, *small = (chatcodec.convert(chat, source, allow="all").data for chat in chats)
        limits.append(_growth(run, _parse_and_dump, large, small))
        for target in registry.names() if source == "openai" else ["openai"]:
            job = to_json(partial(chatcodec.convert, to=target, allow="all"))
            ours.append((_growth(run, job, large, small), f"{source} → {target}"))
    worst, where = max(ours)
    return [times(median(each for each, _ in ours)), times(worst), where, times(median(limits))]


def growth(run: Run) -> Iterator[str]:
    """Time for ten times the input, over every dialect to and from OpenAI. Linear is ten times."""
    sizes = {shape: (make, run.size(full)) for shape, (make, full) in _SHAPES.items()}
    rows = (
        [f"{size // 10:,} → {size:,} {shape}", *_row(run, make, size)]
        for shape, (make, size) in sizes.items()
    )
    yield table(["input", "median", "worst", "where", "msgspec's parse and dump alone"], rows)
