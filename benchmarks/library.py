"""The library on one core, with detection and loss recording on: against its rivals and the limit."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from statistics import median
from typing import Any

import msgspec

import chatcodec
from benchmarks import inputs, with_langchain, with_rosetta
from benchmarks.inputs import Chat
from benchmarks.kinds import KINDS, Kind
from benchmarks.report import Run, table, times
from benchmarks.timing import in_turns, on_each, ratio
from chatcodec.dialects import registry

Job = Callable[[Any], Any]


def to_json(ours: Job) -> Job:
    """A result makes its JSON when it is asked for."""
    return lambda data: ours(data).data


def through_json(job: Job) -> Job:
    return lambda data: json.dumps(job(json.loads(data))).encode()


def limit(texts: list[bytes], job: Job) -> Callable[[], None]:
    """msgspec parses each input and dumps the job's finished output, both untyped."""

    def parse_and_dump(pair: tuple[bytes, Any]) -> None:
        msgspec.json.decode(pair[0])
        msgspec.json.encode(pair[1])

    return on_each(parse_and_dump, [(text, job(text).value) for text in texts])


def directions(kind: Kind) -> dict[str, tuple[list[Chat], Job, Job]]:
    """The input, our job and langchain-core's, for each way."""
    return {
        "LangChain → OpenAI": (
            kind.langchain,
            partial(chatcodec.convert, to="openai"),
            with_langchain.to_openai,
        ),
        "OpenAI → LangChain": (
            kind.openai,
            partial(chatcodec.convert, to="langchain-py"),
            with_langchain.from_openai,
        ),
    }


def _against_langchain(kind: Kind, chats: list[Chat], ours: Job, theirs: Job, rounds: int) -> list[str]:
    texts = kind.texts(chats)
    our_bytes, their_bytes, with_losses, least, our_dicts, their_dicts = in_turns(
        on_each(to_json(ours), texts),
        on_each(through_json(theirs), texts),
        on_each(lambda text: ((result := ours(text)).data, result.losses), texts),
        limit(texts, ours),
        on_each(lambda chat: ours(chat).value, chats),
        on_each(theirs, chats),
        rounds=rounds,
    )
    return [
        *(times(ratio(their_bytes, seconds)) for seconds in (our_bytes, with_losses, least)),
        times(ratio(their_dicts, our_dicts)),
        f"{sum(map(len, chats)) / median(our_bytes):,.0f}",
    ]


def library(run: Run) -> Iterator[str]:
    """Speed as a multiple of langchain-core's. The limit is msgspec's untyped parse and dump alone."""
    rows: dict[str, list[list[str]]] = {}
    for name, make in KINDS.items():
        kind = make(run)
        for direction, (chats, ours, theirs) in directions(kind).items():
            rounds = run.rounds(3 if len(chats) == 1 else 7)
            rows.setdefault(direction, []).append(
                [name, *_against_langchain(kind, chats, ours, theirs, rounds)]
            )
    columns = ["JSON in and out", "and `losses` read", "the limit", "dicts in and out", "messages a second"]
    for direction, found in rows.items():
        yield table([direction, *columns], found)


def pairs(run: Run) -> Iterator[str]:
    """Time as a multiple of msgspec's untyped parse of the input and dump of the output; less is better."""
    chats, names = inputs.mixed_agent_chats(run.seed, run.size(200)), registry.names()
    ratios = {}
    for source in names:
        texts = [chatcodec.convert(chat, source, allow="all").data for chat in chats]
        for target in names:
            job = partial(chatcodec.convert, to=target, allow="all")
            ratios[source, target] = ratio(
                *in_turns(on_each(to_json(job), texts), limit(texts, job), rounds=run.rounds(7))
            )
    yield table(["from ↓ to →", *names], ([a, *(times(ratios[a, b]) for b in names)] for a in names))
    across = [ratios[pair] for pair in permutations(names, 2)]
    yield f"Between different dialects: median {times(median(across))}, worst {times(max(across))}."


def requests(run: Run, dialect: str) -> list[bytes]:
    chats = inputs.inline_agent_chats(run.seed, run.size(200))
    return [chatcodec.convert(chat, as_request(dialect)).data for chat in chats]


def as_request(dialect: str) -> str:
    return f"{dialect}@request" if "request" in registry.lookup(dialect).dialect.variants else dialect


def rosetta_jobs(source: str, target: str) -> tuple[Job, Job]:
    ours = partial(chatcodec.convert, to=as_request(target))
    return to_json(ours), through_json(lambda request: with_rosetta.convert(request, source, target)[0])


def rosetta(run: Run) -> Iterator[str]:
    """Speed as a multiple of llm-rosetta's, on requests with inline images, JSON in and out."""
    names, cells = list(with_rosetta.PROVIDERS), {}
    texts = {name: requests(run, name) for name in names}
    for source, target in permutations(names, 2):
        contenders = (on_each(job, texts[source]) for job in rosetta_jobs(source, target))
        ours, theirs = in_turns(*contenders, rounds=run.rounds(5))
        cells[source, target] = times(ratio(theirs, ours))
    yield table(["from ↓ to →", *names], ([a, *(cells.get((a, b), "") for b in names)] for a in names))
