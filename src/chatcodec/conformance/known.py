"""Known failures: cases that a program is expected to change or reject."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from chatcodec.conformance.cases import Case, Record, read_yaml
from chatcodec.conformance.outcome import Outcome
from chatcodec.model import DecodeError


class _Failure(Record, frozen=True):
    cases: list[str]
    reason: Annotated[str, Meta(min_length=1)]
    # Targets exactly as they are given to the run; none means every target.
    dialects: tuple[str, ...] = ()


class _KnownFile(Record, frozen=True):
    format: Literal[1]
    failures: list[_Failure]


def load_known_failures(file: str | Path, cases: Sequence[Case], target: str | None) -> dict[str, str]:
    """The reason for each case that is expected to fail for `target`."""
    names = {case.name for case in cases}
    reasons: dict[str, str] = {}
    for index, failure in enumerate(read_yaml(Path(file), _KnownFile).failures):
        if missing := [name for name in failure.cases if name not in names]:
            path = f"$.failures[{index}].cases"
            raise DecodeError(f"there is no case named {missing[0]}", path, "take it out", str(file))
        if not failure.dialects or target in failure.dialects:
            reasons.update(dict.fromkeys(failure.cases, failure.reason.strip()))
    return reasons


def mark_known(outcomes: Iterable[Outcome], reasons: dict[str, str]) -> Iterator[Outcome]:
    return (replace(outcome, known=reasons.get(outcome.case)) for outcome in outcomes)
