"""Drives a program through the cases. specs/runner-protocol.md describes its side."""

from collections.abc import Iterable, Iterator, Sequence

from chatcodec.conformance.cases import Case
from chatcodec.conformance.outcome import Outcome
from chatcodec.conformance.program import Program, ProgramFault
from chatcodec.conformance.trial import Trial, trials
from chatcodec.model import DecodeError, jsontext

DEFAULT_TIMEOUT = 30.0
_REJECTION = b"error:"
_REASON_BYTES = 300
# A program that always hangs would otherwise cost one time-out for every case.
_FAULTS_IN_A_ROW = 3


def check_program(
    command: Sequence[str], target: str, cases: Iterable[Case], timeout: float = DEFAULT_TIMEOUT
) -> Iterator[Outcome]:
    """Send each case to one process, which is started again only after it broke the protocol."""
    program = None
    faults = 0
    try:
        for trial in list(trials(cases, target)):
            if faults == _FAULTS_IN_A_ROW:
                yield Outcome(trial.name, "broken", detail=f"not run after {faults} faults in a row")
                continue
            program = program or Program(command, timeout)
            try:
                outcome = _judge(trial, program.ask(trial.text.encode()))
                faults = 0
            except ProgramFault as fault:
                outcome = Outcome(trial.name, "broken", detail=str(fault))
                faults += 1
                program.kill()
                program = None
            yield outcome
        if program:
            program.finish()
    finally:
        if program:
            program.kill()


def _judge(trial: Trial, answer: bytes) -> Outcome:
    if answer.startswith(_REJECTION):
        reason = answer.removeprefix(_REJECTION)[:_REASON_BYTES].decode(errors="replace").strip()
        return Outcome(trial.name, "rejected", detail=reason)
    try:
        history = jsontext.loads(answer)
    except DecodeError:
        history = None
    if not isinstance(history, (list, dict)):
        raise ProgramFault('the answer is neither a JSON history nor "error: ..."; log to standard error')
    return trial.judge(history)
