"""`chatcodec convert` as a whole process, beside a script that uses langchain-core."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import with_langchain
from benchmarks.kinds import write_lines
from benchmarks.report import Run, table, times
from benchmarks.timing import Finished, python, ratio

# These make about 1 GB.
_CONVERSATIONS = 75_000
# Frozen objects spare the collections at exit, as they do in the command.
_IMPORTS = "import gc, msgspec, click, xopen; gc.freeze()"


def ours(source: Path, target: Path, *options: str) -> Finished:
    return python("-m", "chatcodec", "convert", source, "--to", "openai", "-o", target, *options)


def script(source: Path, target: Path) -> Finished:
    return python(with_langchain.__file__, source, target)


def _seconds(runs: tuple[Finished, ...]) -> list[float]:
    return [finished.seconds for finished in runs]


def command(run: Run) -> Iterator[str]:
    """JSON Lines from LangChain to OpenAI, by the clock on the wall. The script uses one core."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "chats.jsonl"), Path(folder, "out.jsonl")
        yield _small(run, source, target)
        yield from _large(run, source, target)


def _small(run: Run, source: Path, target: Path) -> str:
    write_lines(source, run.seed, 3)
    # The first round compiles the bytecode.
    rounds = [
        (script(source, target), python("-c", _IMPORTS), ours(source, target))
        for _ in range(1 + run.rounds(9))
    ][1:]
    seconds = list(map(_seconds, zip(*rounds, strict=True)))
    names = ["the script", "the limit: importing msgspec, click and xopen", "chatcodec"]
    rows = [
        [name, f"{median(taken) * 1000:.0f} ms", f"{ratio(taken, seconds[0]):.2f}"]
        for name, taken in zip(names, seconds, strict=True)
    ]
    return table([f"{source.stat().st_size / 1000:.0f} kB", "time", "share of the script's time"], rows)


def _large(run: Run, source: Path, target: Path) -> Iterator[str]:
    def afresh(contender, *options: str) -> Finished:
        target.unlink()
        return contender(source, target, *options)

    count = run.size(_CONVERSATIONS)
    write_lines(source, run.seed, count // 10)
    tenth = median(afresh(ours, "--jobs", "1").seconds for _ in range(run.rounds(3)))
    messages = write_lines(source, run.seed, count)
    rounds = [
        (afresh(ours, "--jobs", "1"), afresh(script), afresh(ours, "--jobs", "2"))
        for _ in range(run.rounds(3))
    ]
    alone, theirs, together = zip(*rounds, strict=True)
    rows = [
        [
            name,
            f"{median(_seconds(runs)):.1f}",
            *(times(ratio(_seconds(other), _seconds(runs))) for other in (theirs, alone)),
            f"{max(finished.largest for finished in runs):.0f} MB",
        ]
        for name, runs in [("the script", theirs), ("`--jobs 1`", alone), ("`--jobs 2`", together)]
    ]
    size = f"{source.stat().st_size / 1e6:,.0f} MB, {messages:,} messages"
    yield table([size, "seconds", "speed over the script", "over `--jobs 1`", "largest process"], rows)
    yield f"With `--jobs 1` that is {times(median(_seconds(alone)) / tenth)} the time of a tenth of the file."
