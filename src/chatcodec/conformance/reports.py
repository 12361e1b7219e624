"""Outcomes as JSON and as JUnit XML."""

from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

import msgspec

from chatcodec.conformance.outcome import Outcome
from chatcodec.model import jsontext


def counts(outcomes: Sequence[Outcome]) -> dict[str, int]:
    return dict(Counter(outcome.status for outcome in outcomes))


def json_report(outcomes: Sequence[Outcome], subject: str) -> bytes:
    report = {
        "format": 1,
        "subject": subject,
        "passed": all(outcome.passed for outcome in outcomes),
        "counts": counts(outcomes),
        "cases": [{**msgspec.to_builtins(outcome), "passed": outcome.passed} for outcome in outcomes],
    }
    return jsontext.dumps(report) + b"\n"


def junit_report(outcomes: Sequence[Outcome], subject: str) -> bytes:
    """A known failure is `skipped`, a broken program an `error`, and any other miss a `failure`."""
    suite = ElementTree.Element("testsuite", name=f"chatcodec conform: {subject}", tests=str(len(outcomes)))
    for outcome in outcomes:
        case = ElementTree.SubElement(suite, "testcase", classname=subject, name=outcome.case)
        if not outcome.passed:
            tag = "error" if outcome.status == "broken" else "failure"
            ElementTree.SubElement(case, tag, type=outcome.status, message=_xml_text(outcome.explanation))
        elif outcome.known is not None:
            ElementTree.SubElement(case, "skipped", message=_xml_text(outcome.known))
    for total, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    ElementTree.indent(suite)
    document: bytes = ElementTree.tostring(suite, "utf-8", xml_declaration=True)
    return document + b"\n"


def _xml_text(text: str) -> str:
    # XML 1.0 has no form at all for most control characters, and ElementTree writes them anyway.
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
