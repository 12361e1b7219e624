"""Convert one batch of records. On large input this is what a worker process runs."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec import Struct, field
from msgspec.structs import asdict

from chatcodec import codec
from chatcodec.edits import Edits
from chatcodec.files import Record
from chatcodec.model import jsontext
from chatcodec.model.errors import DecodeError, LossError
from chatcodec.model.losses import LOSS_CODES, Loss


class Tally(Struct):
    """What became of the conversations: each one was converted, refused or failed."""

    converted: int = 0
    refused: int = 0
    failed: int = 0
    # The dialects met, each with the number of its batches.
    sources: Counter[str] = field(default_factory=Counter)
    losses: Counter[str] = field(default_factory=Counter)
    changes: Counter[str] = field(default_factory=Counter)
    advice: Counter[str] = field(default_factory=Counter)
    # For each code, how many conversations it had refused.
    refusals: Counter[str] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.converted + self.refused + self.failed

    def add(self, other: "Tally") -> None:
        for name, count in asdict(other).items():
            setattr(self, name, getattr(self, name) + count)


class Outcome(Struct):
    """What a batch adds to each of the run's outputs."""

    tally: Tally = field(default_factory=Tally)
    output: bytearray = field(default_factory=bytearray)
    report: bytearray = field(default_factory=bytearray)
    rejects: bytearray = field(default_factory=bytearray)
    errors: list[str] = []
    # Spelled out for a single conversation only.
    changes: list[str] = []


class Conversion(Struct, frozen=True, kw_only=True):
    to: str
    source: str | None
    allow: Any
    signatures_from: str | None
    edits: Edits | None
    as_lines: bool
    reporting: bool

    def __call__(self, batch: Iterable[Record]) -> Outcome:
        outcome = Outcome()
        # Counting once a batch is several times as quick as once a conversation.
        converted = 0
        sources = outcome.tally.sources
        codes: list[str] = []
        for record in batch:
            try:
                result = self._convert(record, outcome)
            except DecodeError as error:
                self._fail(record, record.locate(error), outcome)
            except LossError as error:
                self._refuse(record, error, outcome)
            else:
                converted += 1
                # A conversation without messages fits every dialect.
                if result.conversation.messages and (source := result.source):
                    sources[source] = 1
                codes += result.loss_codes
        outcome.tally.converted = converted
        outcome.tally.losses.update(codes)
        return outcome

    def _convert(self, record: Record, outcome: Outcome) -> codec.Result:
        result = codec.convert(
            record.data,
            self.to,
            self.source,
            self.allow,
            signatures_from=self.signatures_from,
            record=self.as_lines,
            edit=None if record.id is None else record.name,
            edits=self.edits,
        )
        outcome.output += result.data
        outcome.output += b"\n"
        tally = outcome.tally
        if advice := result.advice:
            tally.advice.update(advice)
        if record.dropped_keys:
            tally.losses["unknown-key"] += len(record.dropped_keys)
        if changes := result.changes:
            tally.changes.update(change.code + " (lossy)" * change.lossy for change in changes)
            if not self.as_lines:
                outcome.changes += map(str, changes)
        if self.reporting:
            entries = [{"code": change.code, "kind": "change"} | asdict(change) for change in changes]
            entries += map(asdict, [*map(_row_loss, record.dropped_keys), *result.losses])
            self._report(record, result.id, entries, outcome)
        return result

    def _fail(self, record: Record, error: DecodeError, outcome: Outcome) -> None:
        outcome.tally.failed += 1
        self._reject(record, str(error), outcome)
        entry = {"code": "unreadable", "kind": "error", "path": error.path, "detail": error.reason}
        self._report(record, record.id, [entry | {"line": error.line}], outcome)

    def _refuse(self, record: Record, error: LossError, outcome: Outcome) -> None:
        outcome.tally.refused += 1
        outcome.tally.refusals.update({loss.code for loss in error.losses})
        self._reject(record, f"{record.place}: {error}", outcome)
        if self.reporting:
            entries = [asdict(loss) | {"refused": True} for loss in error.losses]
            self._report(record, record.read(self.source)[1].id, entries, outcome)

    def _reject(self, record: Record, why: str, outcome: Outcome) -> None:
        outcome.errors.append(why)
        outcome.rejects += record.raw
        if self.as_lines:
            outcome.rejects += b"\n"

    def _report(
        self, record: Record, id: str | None, entries: list[dict[str, Any]], outcome: Outcome
    ) -> None:
        for entry in entries if self.reporting else ():
            outcome.report += jsontext.dumps_finite({"id": id, "line": record.line} | entry) + b"\n"


def _row_loss(key: str) -> Loss:
    return Loss("unknown-key", LOSS_CODES["unknown-key"][0], None, "$", f"the rows' own key {key!r}")
