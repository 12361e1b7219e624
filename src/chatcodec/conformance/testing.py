"""The cases as a pytest decorator."""

from pathlib import Path

import pytest

from chatcodec.conformance.cases import load_cases
from chatcodec.conformance.known import load_known_failures
from chatcodec.conformance.trial import trials


def each_case(
    dialect: str, *folders: str | Path, known_failures: str | Path | None = None
) -> pytest.MarkDecorator:
    """Run a test once for each case, given as its argument `case`.

    `case.text` is the history as JSON in `dialect`, and `case.value` the same as lists and dicts.
    `case.verify(history)` fails the test unless that history means the same.
    """
    cases = load_cases(*folders)
    reasons = load_known_failures(known_failures, cases, dialect) if known_failures else {}
    marks = {name: pytest.mark.xfail(reason=reason, strict=True) for name, reason in reasons.items()}
    return pytest.mark.parametrize(
        "case",
        [
            pytest.param(trial, id=trial.name, marks=marks.get(trial.name, ()))
            for trial in trials(cases, dialect)
        ],
    )
