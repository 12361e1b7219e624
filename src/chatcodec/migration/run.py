"""The run: read a batch, plan it, write it, and read it back."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from chatcodec import codec
from chatcodec.dialects.registry import names as dialect_names
from chatcodec.edits import Edits
from chatcodec.files import refuse_overwrite
from chatcodec.history.meaning import same_meaning
from chatcodec.migration.ids import Addresser, Task
from chatcodec.migration.journal import Journal
from chatcodec.migration.planning import Hook, Plan, Planner
from chatcodec.migration.report import Rejection, Report, Side
from chatcodec.model.errors import ChatcodecError, DecodeError, UsageError
from chatcodec.stores.address import parse_address
from chatcodec.stores.base import CHANGED, Record, Store, Write, next_count
from chatcodec.stores.opening import Location, open_source, open_target, written_dialect
from chatcodec.stores.registry import layout_names
from chatcodec.workers import ordered_map

Item = TypeVar("Item")

_BATCH_BYTES = 2 * 2**20
_BATCH_CONVERSATIONS = 500


def migrate(
    source: Location,
    target: Location,
    to: str | None = None,
    *,
    dialect: str | None = None,
    allow: Collection[str] | str = (),
    dry_run: bool = False,
    source_layout: Location | None = None,
    target_layout: Location | None = None,
    source_name: str | None = None,
    target_name: str | None = None,
    ids: Iterable[str] | None = None,
    limit: int | None = None,
    map_ids: bool = False,
    signatures_from: str | None = None,
    edits: Edits | None = None,
    hook: Hook | None = None,
    journal: str | os.PathLike[str] | None = None,
    jobs: int | None = 1,
    progress: Callable[[Report], None] | None = None,
) -> Report:
    """Bring every conversation of the store at `source` into the one at `target`, overwriting nothing.

    Each side is a path or URL, with a layout and a table, key prefix or collection (`*_name`) where
    detection should not choose. `dialect` is the source's. `hook` gets each conversation in every run, and
    returns it changed, returns None, or raises `Reject`; `edits` apply only to a first write. `jobs=None`
    uses all cores on large input. `progress` gets the report after each batch.

    A bad conversation is a rejection in the report. A failing store raises StoreError; run again to go on.
    """
    for side, name in (("target", to), ("source", dialect)):
        if name in layout_names() and name not in dialect_names():
            raise UsageError(f"{name} is a layout, not a dialect; pass --{side}-layout {name}")
    if to is not None:
        codec.check_options(to, dialect, allow, signatures_from)
    with ExitStack() as stack:
        reading = stack.enter_context(open_source(source, source_layout, source_name, dialect))
        writing = stack.enter_context(
            open_target(target, to, target_layout, target_name, writable=not dry_run)
        )
        if reading.overlaps(writing) or writing.overlaps(reading):
            raise UsageError(
                f"the source ({reading.label}) and the target ({writing.label}) overlap; write elsewhere"
            )
        writing.check_target()
        to = written_dialect(writing.layout, to)
        dialect = dialect or reading.layout.dialect
        codec.check_options(to, dialect, allow, signatures_from)
        for location in (source, target):
            _keep_apart(parse_address(location).location, journal)
        planner = Planner(
            to=to,
            source=dialect,
            allow=frozenset([allow] if isinstance(allow, str) else allow),
            signatures_from=signatures_from,
            edits=edits,
            hook=hook,
            limits=writing.limits,
            per_message=writing.per_message,
            holds_lines=writing.holds_lines,
            holds_envelopes=writing.layout.dialect is None and not writing.per_message,
        )
        planner.check_form()
        report = Report(source=_side(source, reading), target=_side(target, writing), to=to, dry_run=dry_run)
        records, report.total = _chosen(reading, ids, limit)
        addresser = Addresser(writing, map_ids=map_ids)
        run = _Run(reading, writing, report, stack.enter_context(Journal(journal)), addresser)
        # A hook runs here, where its side effects can be seen.
        run.carry_out(records, planner, 1 if hook else jobs, progress)
    return report


def _keep_apart(store: str, journal: str | os.PathLike[str] | None) -> None:
    refuse_overwrite({"a store": store, "the journal": journal})
    if journal is not None and Path(journal).resolve().is_relative_to(os.path.realpath(store)):
        raise UsageError("the journal is inside a store's folder; write it elsewhere")


def _side(location: Location, store: Store) -> Side:
    return Side(str(parse_address(location)), store.label, store.layout.name)


def _chosen(
    store: Store, ids: Iterable[str] | None, limit: int | None
) -> tuple[Iterator[Record], int | None]:
    """The conversations to read, and their number if it is known."""
    if ids is None:
        records, total = store.scan(), store.count()
    else:
        wanted = [ids] if isinstance(ids, str) else list(dict.fromkeys(ids))
        records, total = store.require(wanted, "the source has no such conversation"), len(wanted)
    if limit is None:
        return records, total
    return islice(records, limit), limit if total is None else min(limit, total)


def _batch(items: Iterator[Item], count: int, size_of: Callable[[Item], int]) -> list[Item]:
    """The next `count` items, or fewer if they are large."""
    batch, size = [], 0
    for item in islice(items, count):
        batch.append(item)
        size += size_of(item)
        if size >= _BATCH_BYTES:
            break
    return batch


def _size(task: Task | Rejection) -> int:
    """Of the larger side: the source may be a short window on a long history in the target."""
    if isinstance(task, Rejection):
        return 0
    return max(len(task.source.data), len(task.base.data) if task.base else 0)


class _Run:
    def __init__(
        self, source: Store, target: Store, report: Report, journal: Journal, addresser: Addresser
    ) -> None:
        self._source = source
        self._target = target
        self._report = report
        self._journal = journal
        self._addresser = addresser
        # The batches that are being planned, oldest first.
        self._waiting: deque[list[Task | Rejection]] = deque()

    def carry_out(
        self,
        records: Iterator[Record],
        planner: Planner,
        jobs: int | None,
        progress: Callable[[Report], None] | None,
    ) -> None:
        report = self._report
        facts = report.as_dict()
        self._journal.start(**{key: facts[key] for key in ("source", "target", "to", "dry_run")})
        try:
            with closing(ordered_map(planner, self._batches(records), jobs)) as planned:
                for plans in planned:
                    self._settle(self._waiting.popleft(), plans)
                    if progress:
                        progress(report)
            if not report.dry_run:
                self._target.finish()
        except ChatcodecError as error:
            self._journal.note("stopped", reason=str(error))
            raise
        report.passed_over.update(self._source.passed_over())
        summary = report.as_dict()
        del summary["rejections"]
        self._journal.note("finished", report=summary)

    def _batches(self, records: Iterator[Record]) -> Iterator[list[Task | Rejection]]:
        tasks = self._tasks(records)
        while batch := _batch(tasks, _BATCH_CONVERSATIONS, _size):
            self._waiting.append(batch)
            yield batch

    def _tasks(self, records: Iterator[Record]) -> Iterator[Task | Rejection]:
        count = 1
        while some := _batch(records, count, lambda record: len(record.data)):
            tasks = self._addresser.assign(some)
            yield from tasks
            count = next_count(len(tasks), sum(map(_size, tasks)))

    def _settle(self, tasks: Sequence[Task | Rejection], plans: Sequence[Plan | Rejection]) -> None:
        planned = [
            (task, plan)
            for task, plan in zip(tasks, plans, strict=True)
            if isinstance(task, Task) and isinstance(plan, Plan) and plan.messages is not None
        ]
        failed = self._write(planned) if planned and not self._report.dry_run else {}
        for task, plan in zip(tasks, plans, strict=True):
            self._report.read += 1
            if isinstance(plan, Rejection):
                self._reject(plan)
            elif isinstance(task, Task):
                if task.target_id in failed:
                    self._reject(replace(failed[task.target_id], id=task.source.id))
                else:
                    self._count(task, plan)

    def _write(self, planned: Sequence[tuple[Task, Plan]]) -> dict[str, Rejection]:
        writes = [
            Write(task.target_id, plan.data, plan.items, task.base, task.source.expires)
            for task, plan in planned
        ]
        failed = {
            name: Rejection(name, "conflict", f"{reason}; run again")
            if reason == CHANGED
            else Rejection(name, "refused", reason)
            for name, reason in self._target.write(writes).items()
        }
        writes = [write for write in writes if write.id not in failed]
        stored = {record.id: record for record in self._target.fetch([write.id for write in writes])}
        for write in writes:
            if not self._reads_back(write.data, stored.get(write.id)):
                failed[write.id] = Rejection(
                    write.id, "read-back", "the target does not hold what was written"
                )
        return failed

    def _reads_back(self, written: bytes, stored: Record | None) -> bool:
        if stored is None or stored.fault:
            return False
        if stored.data == written:
            return True
        # The store has respelled it, as JSONB does.
        dialect = self._report.to
        try:
            ours, theirs = (codec.read(data, dialect, spelling=False)[1] for data in (written, stored.data))
        except DecodeError:
            return False
        # LangGraph gives an id to each message that has none.
        found = [
            replace(copy, id=None) if copy.id and not message.id else copy
            for message, copy in zip(ours, theirs, strict=False)
        ]
        return len(ours) == len(theirs) and same_meaning(ours.messages, found)

    def _reject(self, rejection: Rejection) -> None:
        self._report.rejected += 1
        self._report.rejections.append(rejection)
        self._journal.note("rejected", **msgspec.to_builtins(rejection))

    def _count(self, task: Task, plan: Plan) -> None:
        report, source = self._report, task.source
        if task.target_id != source.id:
            self._note("mapped-id", source.id, target_id=task.target_id)
        if source.tied:
            self._note("tied-order", source.id)
        if plan.note:
            self._note(plan.note, source.id)
        if plan.losses:
            report.losses.update(plan.losses)
        if plan.messages is None:
            report.unchanged += 1
            return
        report.written += 1
        report.extended += task.base is not None
        report.messages_written += plan.messages
        for code, _ in source.losses:
            report.losses[code] += 1
        if source.expires is not None and not self._target.keeps_expiry:
            report.losses["expiry"] += 1
        if plan.findings:
            report.findings.update(plan.findings)
            self._journal.note("findings", id=source.id, codes=sorted(set(plan.findings)))
        if plan.changes:
            report.changes.update(plan.changes)
        report.advice += [line for line in plan.advice if line not in report.advice]

    def _note(self, code: str, conversation_id: str, **facts: str) -> None:
        self._report.notes[code] += 1
        self._journal.note(code, id=conversation_id, **facts)
