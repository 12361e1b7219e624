"""One case written for one target, and the judgement of what a program gives back."""

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from chatcodec import codec
from chatcodec.conformance.cases import Case
from chatcodec.conformance.outcome import Outcome
from chatcodec.history.meaning import differences
from chatcodec.model import Conversation, DecodeError, jsontext

# These losses announce that the target's own reader rounds numbers of this type, though we write every digit.
_ROUNDED = {"large-integer": int, "long-decimal": Decimal}
_BEYOND_ASCII = re.compile(r"[^\x00-\x7e]+")


class Trial:
    """A history for the code under test to load and write back."""

    def __init__(self, case: Case, target: str) -> None:
        self.name = case.name
        self._dialect, _, variant = target.partition("@")
        # Without a variant a history would keep its own spelling, which today's library may not load.
        self.source = codec.read(case.data, case.dialect, spelling=bool(variant))[1]
        result = codec.encode(self.source, target, allow="all")
        self.losses = result.losses
        # One line of ASCII, which no line reader or default encoding can damage.
        self.text = _BEYOND_ASCII.sub(lambda run: json.dumps(run[0])[1:-1], result.data.decode())

    @property
    def value(self) -> Any:
        """The history as lists and dicts."""
        return jsontext.loads(self.text)

    @property
    def sent(self) -> Conversation:
        return codec.decode(self.text, self._dialect)

    def judge(self, written_back: Any) -> Outcome:
        """Compare by meaning. `written_back` is JSON text, or lists and dicts."""
        try:
            received = codec.decode(written_back, self._dialect)
        except DecodeError as error:
            return Outcome(self.name, "changed", error.path, f"no longer {self._dialect}: {error.reason}")
        found = differences(self.sent, received)
        rounded = {_ROUNDED[loss.code] for loss in self.losses if loss.code in _ROUNDED}
        if found and rounded:
            as_read = jsontext.copy(
                self.value, lambda leaf: _as_double(leaf) if type(leaf) in rounded else leaf
            )
            found = differences(codec.decode(as_read, self._dialect), received)
        if found:
            return Outcome(self.name, "changed", found[0].path, f"{found[0].kind} {found[0].change}")
        return Outcome(self.name, "kept")

    def verify(self, written_back: Any) -> None:
        """Raise AssertionError unless `written_back` means what was sent."""
        __tracebackhide__ = True
        outcome = self.judge(written_back)
        if outcome.status != "kept":
            raise AssertionError(f"{self.name}: {outcome.explanation}")


def _as_double(number: int | Decimal) -> int | float:
    double = float(Decimal(number))
    return number if isinstance(number, int) and double == number else double


def trials(cases: Iterable[Case], target: str) -> Iterator[Trial]:
    """A trial for each valid case. An invalid one tests chatcodec's errors and has nothing to convert."""
    codec.check_options(target, None, ())
    for case in cases:
        if case.error is None:
            try:
                yield Trial(case, target)
            except DecodeError as error:
                error.file = f"case {case.name}"
                raise
