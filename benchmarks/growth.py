"""How the time of a conversion grows with each measure of its input."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import chatcodec
from benchmarks import inputs
from benchmarks.inputs import Chat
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


def _growth(small: Chat, large: Chat, source: str, target: str, rounds: int) -> float:
    job = partial(chatcodec.convert, to=target, allow="all")
    one, ten = (chatcodec.convert(chat, source, allow="all").data for chat in (small, large))
    return 10 * ratio(*in_turns(on_each(job, [ten]), on_each(job, [one] * 10), rounds=rounds))


def growth(run: Run) -> Iterator[str]:
    """Time for ten times the input, over every dialect to and from OpenAI. Linear is ten times."""
    ways = sorted({way for name in registry.names() for way in [("openai", name), (name, "openai")]})
    rows = []
    for shape, (make, full) in _SHAPES.items():
        size = run.size(full)
        small, large = make(run.seed, size // 10), make(run.seed, size)
        found = {way: _growth(small, large, *way, run.rounds(3)) for way in ways}
        worst = max(found, key=found.__getitem__)
        sizes = f"{size // 10:,} → {size:,} {shape}"
        rows.append([sizes, times(median(found.values())), times(found[worst]), " → ".join(worst)])
    yield table(["input", "median", "worst", "where"], rows)
