"""Which id each conversation has in the target, and what the target holds under it."""

import re
import uuid
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from chatcodec.migration.report import Rejection
from chatcodec.stores.base import Record, Store

# Fixed for ever: a mapped id must be the same in every run, and an application must be able to compute it.
NAMESPACE = uuid.UUID("6f1c2b0e-7d53-4a8e-9b35-c0dec0dec0de")
_VERSION_5 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-5[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")


def mapped_id(conversation_id: str) -> str:
    return str(uuid.uuid5(NAMESPACE, conversation_id.encode(errors="backslashreplace").decode()))


class Task(Struct, gc=False):
    source: Record
    target_id: str
    # The conversation as the target holds it now.
    base: Record | None


class Addresser:
    def __init__(self, target: Store, *, map_ids: bool) -> None:
        self._target = target
        self._limits = target.limits
        self._map_ids = map_ids
        # For each key of the target that this run has given out, the source's id.
        self._owners: dict[str, str] = {}

    def assign(self, records: Sequence[Record]) -> list[Task | Rejection]:
        tasks = self._claim(records, [self._original(record.id) for record in records])
        misfits = [at for at, task in enumerate(tasks) if isinstance(task, Rejection) and task.cause == "id"]
        if self._map_ids and misfits:
            again = [records[at] for at in misfits]
            retried = self._claim(again, [mapped_id(record.id) for record in again])
            for at, task in zip(misfits, retried, strict=True):
                tasks[at] = task
        return tasks

    def _original(self, conversation_id: str) -> str:
        """A rollback finds the id that an earlier run mapped to this one."""
        if _VERSION_5.fullmatch(conversation_id):
            return self._originals.get(conversation_id, conversation_id)
        return conversation_id

    @cached_property
    def _originals(self) -> dict[str, str]:
        ids = self._target.ids()
        return {mapped_id(name): name for name in ids} | {name: name for name in ids}

    def _claim(self, records: Sequence[Record], ids: Sequence[str]) -> list[Task | Rejection]:
        faults = list(map(self._limits.id_fault, ids))
        there = self._target.fetch([name for name, fault in zip(ids, faults, strict=True) if not fault])
        exact = {record.id: record for record in there}
        alike = {self._limits.key(name): name for name in exact}
        way_out = "" if self._map_ids else "; pass --map-ids"
        tasks: list[Task | Rejection] = []
        for record, name, fault in zip(records, ids, faults, strict=True):
            key = self._limits.key(name)
            rival = self._owners.get(key, None if name in exact else alike.get(key))
            if record.fault:
                row = None if record.fault_row is None else str(record.fault_row)
                tasks.append(Rejection(record.id, "unreadable", record.fault, row))
            elif fault:
                tasks.append(Rejection(record.id, "id", fault + way_out))
            elif rival == record.id:
                tasks.append(Rejection(record.id, "conflict", "the source has this id more than once"))
            elif rival is not None and key == self._limits.key(mapped_id(name)):
                tasks.append(
                    Rejection(record.id, "id", "the target takes one conversation; choose it with --id")
                )
            elif rival is not None:
                tasks.append(
                    Rejection(record.id, "id", f"in the target its id collides with {rival!r}{way_out}")
                )
            else:
                self._owners[key] = record.id
                tasks.append(Task(record, name, exact.get(name)))
        return tasks
