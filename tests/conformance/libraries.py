"""Run every fixture and sample through a runner on a real library."""

from chatcodec.conformance import check_program, load_cases
from chatcodec.conformance.known import load_known_failures, mark_known
from runners.releases import HERE
from tests.conformance.samples import example_cases


def failures(library, target, command):
    cases = [*load_cases(), *example_cases()]
    file = HERE / "known-failures" / f"{library}.yaml"
    known = load_known_failures(file, cases, target) if file.exists() else {}
    outcomes = list(mark_known(check_program(command, target, cases, timeout=120), known))
    assert len(outcomes) == sum(case.error is None for case in cases)
    return [f"{item.status} {item.case}: {item.explanation}" for item in outcomes if not item.passed]
