"""Each fixture's canonical form, round trip and crossings, so that any change in output is seen and read."""

import pytest

import chatcodec
from chatcodec.conformance import load_cases
from chatcodec.conformance.laws import canonical_text
from chatcodec.dialects import registry
from chatcodec.model import jsontext

CASES = [case for case in load_cases() if case.error is None]
# A dialect's default, and the one variant that holds much more than its default.
TARGETS = [*(name for name in registry.names() if name != "canonical"), "langchain4j@1.24"]


def shown(result):
    losses = [f"  - {loss.code} {loss.path.removeprefix('$.messages')}" for loss in result.losses]
    return "\n".join([f"  {result.data.decode()}".replace("\u2028", "\\u2028"), *losses])


def transcript(case):
    """Targets that get the same text and losses share an entry."""
    targets_by_text = {f"  {canonical_text(case).decode()}".replace("\u2028", "\\u2028"): ["canonical"]}
    for target in TARGETS:
        result = chatcodec.convert(case.data, target, case.dialect, allow="all")
        unchanged = not result.losses and jsontext.same(
            jsontext.loads(result.data), jsontext.loads(case.data)
        )
        targets_by_text.setdefault("  (the input)" if unchanged else shown(result), []).append(target)
    return "\n".join(f"{', '.join(targets)}\n{text}" for text, targets in targets_by_text.items())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_crossings(case, snapshot):
    assert transcript(case) == snapshot
