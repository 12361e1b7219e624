"""Checks chatcodec itself: each case's own expectations, and the laws for every target."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from chatcodec import codec
from chatcodec.conformance.cases import Case, Fault, Output
from chatcodec.conformance.outcome import Outcome
from chatcodec.conformance.trial import Trial
from chatcodec.dialects import registry
from chatcodec.history.meaning import Difference, differences
from chatcodec.model import ChatcodecError, DecodeError, Loss, LossError, jsontext

# A path, and what is wrong there.
Finding = tuple[str, str]


def all_targets() -> list[str]:
    """Every registered dialect, each followed by its listed variants."""
    return [
        target
        for name in registry.names()
        for target in (name, *(f"{name}@{variant}" for variant in registry.lookup(name).dialect.variants))
    ]


def canonical_text(case: Case) -> bytes:
    """The case's meaning as canonical JSON, without the source's spelling."""
    return codec.encode(codec.read(case.data, case.dialect, spelling=False)[1], "canonical").data


def loss_lines(losses: Iterable[Loss]) -> list[str]:
    return [f"{loss.code} {loss.path}" for loss in losses]


def check_chatcodec(cases: Iterable[Case]) -> Iterator[Outcome]:
    targets = all_targets()
    for case in cases:
        findings = _check_error(case, case.error) if case.error else _check_valid(case, targets)
        try:
            finding = next(findings, None)
        except ChatcodecError as error:
            yield Outcome(case.name, "rejected", detail=str(error))
        else:
            yield Outcome(case.name, "changed", *finding) if finding else Outcome(case.name, "kept")


def _check_error(case: Case, fault: Fault) -> Iterator[Finding]:
    try:
        codec.decode(case.data, case.dialect)
    except DecodeError as error:
        if error.path != fault.path or fault.says not in str(error):
            yield fault.path, f"expected an error that says {fault.says!r}, got: {error}"
    else:
        yield fault.path, "the invalid input was accepted"


def _check_valid(case: Case, targets: Sequence[str]) -> Iterator[Finding]:
    dialect, conversation = codec.read(case.data, case.dialect)
    if case.detected and (detected := codec.detect(case.data)) != dialect:
        yield "$", f"detected as {detected}"
    stored = codec.encode(conversation, "canonical").data
    back = codec.convert(stored, dialect, "canonical", allow="all")
    yield from _compare(case.data, back.data, "the round trip")
    if case.canonical is not None:
        yield from _compare(case.canonical, canonical_text(case), "the canonical form")
    for target, expected in case.outputs.items():
        yield from _check_output(case, target, expected)
    for target in targets:
        trial = Trial(case, target)
        for difference in differences(trial.source, trial.sent):
            if not _reported(difference, trial.losses):
                yield difference.path, f"{difference.change} in {target}, and no loss says so"


def _check_output(case: Case, target: str, expected: Output) -> Iterator[Finding]:
    result = codec.convert(case.data, target, case.dialect, allow="all")
    yield from _compare(expected.json, result.data, f"the output for {target}")
    if sorted(found := loss_lines(result.losses)) != sorted(expected.losses):
        yield "$", f"the losses for {target} are: {', '.join(found) or 'none'}"
    if any(loss.kind == "content" for loss in result.losses):
        try:
            codec.convert(case.data, target, case.dialect)
        except LossError:
            return
        yield "$", f"content is lost for {target} without being allowed"


def _reported(difference: Difference, losses: Sequence[Loss]) -> bool:
    """A loss of enough weight stands at the same message, or anywhere if messages came, went or moved."""
    index, counterpart = difference.messages
    moved = index != counterpart or difference.path.endswith(".call_id")
    return any(
        (moved or loss.message == index) and (difference.kind == "metadata" or loss.kind != "metadata")
        for loss in losses
    )


def _compare(expected: str | bytes, actual: bytes, what: str) -> Iterator[Finding]:
    for path in _differing_paths(jsontext.loads(expected), jsontext.loads(actual), "$"):
        yield path, f"{what} differs"


def _differing_paths(left: Any, right: Any, path: str) -> Iterator[str]:
    if isinstance(left, dict) and isinstance(right, dict):
        for key in left | right:
            if key in left and key in right:
                yield from _differing_paths(left[key], right[key], f"{path}.{key}")
            else:
                yield f"{path}.{key}"
    elif isinstance(left, list) and isinstance(right, list):
        for index, pair in enumerate(zip(left, right, strict=False)):
            yield from _differing_paths(*pair, f"{path}[{index}]")
        if len(left) != len(right):
            yield f"{path}[{min(len(left), len(right))}]"
    elif not jsontext.same(left, right):
        yield path
