"""What to write for each conversation. It touches no store, so on large input workers run it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from chatcodec import codec
from chatcodec.checking import check
from chatcodec.edits import Edits
from chatcodec.history.meaning import same_meaning
from chatcodec.migration.catch_up import Gap, Messages, find_gap
from chatcodec.migration.ids import Task
from chatcodec.migration.overlap import Conflict
from chatcodec.migration.report import Cause, Rejection
from chatcodec.model import Conversation, jsontext
from chatcodec.model.errors import DecodeError, LossError
from chatcodec.model.losses import Loss
from chatcodec.stores.base import Record, json_array
from chatcodec.stores.layout import Limits

Hook = Callable[[Conversation], Conversation | None]

_MESSAGE_INDEX = re.compile(r"\$\[(\d+)\]")


class Reject(Exception):
    """Raise it in a hook to keep one conversation out of the target. Its text goes into the journal."""


class _Rejected(Exception):
    def __init__(self, cause: Cause, reason: str) -> None:
        self.cause, self.reason = cause, reason


class Plan(Struct, gc=False):
    """With `messages` None, the target already has the conversation."""

    # How many messages the write adds.
    messages: int | None = None
    # The target's document as it shall be, and the messages in it that are new.
    data: bytes = b""
    items: Sequence[bytes] = ()
    losses: dict[str, int] = {}
    findings: Sequence[str] = ()
    changes: Sequence[str] = ()
    note: str | None = None


class Planner(Struct, frozen=True, kw_only=True):
    to: str
    # The source's dialect, with its variant where the layout has one; None detects it.
    source: str | None
    allow: Collection[str] | str
    signatures_from: str | None
    edits: Edits | None
    hook: Hook | None
    limits: Limits
    per_message: bool
    holds_lines: bool

    def __call__(self, tasks: Sequence[Task | Rejection]) -> list[Plan | Rejection]:
        return [self._attempt(task) if isinstance(task, Task) else task for task in tasks]

    def _attempt(self, task: Task) -> Plan | Rejection:
        name = task.source.id
        try:
            return self._fitted(
                self._first_write(task) if task.base is None else self._later_write(task, task.base)
            )
        except DecodeError as error:
            return _unreadable(task.source, error)
        except LossError as error:
            codes = tuple(sorted({loss.code for loss in error.losses}))
            return Rejection(name, "content-loss", str(error), codes=codes)
        except Conflict as error:
            return Rejection(name, "conflict", str(error))
        except Reject as error:
            return Rejection(name, "hook", str(error))
        except _Rejected as error:
            return Rejection(name, error.cause, error.reason)

    def _first_write(self, task: Task) -> Plan:
        plan = Plan()
        result = codec.convert(
            task.source.data,
            self.to,
            self._source_name,
            self.allow,
            signatures_from=self.signatures_from,
            record=self.holds_lines,
            edit=partial(self._edit_first, task, plan),
        )
        plan.data, plan.losses = result.data, dict(Counter(result.loss_codes))
        if self.per_message:
            if not result.data.startswith(b"["):
                raise _Rejected("limit", "the target holds only messages, and this is a whole request")
            plan.items = result.items
            if not plan.items:
                plan.messages = None
        return plan

    def _edit_first(self, task: Task, plan: Plan, conversation: Conversation) -> Conversation:
        conversation = self._prepared(task, conversation)
        if self.edits:
            conversation, changes = self.edits.apply(conversation)
            plan.changes = [change.code for change in changes]
        plan.messages = len(conversation)
        plan.findings = [finding.code for finding in check(conversation)]
        return conversation

    def _prepared(self, task: Task, conversation: Conversation) -> Conversation:
        """After the hook, and out of the source's envelope. Only a line carries its own id."""
        if self.hook:
            hooked = self.hook(replace(conversation, id=task.source.id))
            conversation = conversation if hooked is None else hooked
        if self.holds_lines:
            return replace(conversation, id=task.target_id)
        return replace(conversation, id=None, spelling=None)

    @property
    def _source_name(self) -> str | None:
        return self.source and self.source.partition("@")[0]

    def _later_write(self, task: Task, base: Record) -> Plan:
        dialect, source = codec.read(task.source.data, self._source_name)
        source = self._prepared(task, source)
        edited = self.edits(source) if self.edits else source
        if self._encode(edited, self.to, record=self.holds_lines).data == base.data:
            return Plan()
        if base.fault:
            raise Conflict(f"the target's copy cannot be read: {base.fault}")
        try:
            target = codec.decode(base.data, self.to.partition("@")[0])
        except DecodeError as error:
            raise Conflict(f"the target's copy cannot be read: {error.path}: {error.reason}") from None
        source_form = self.source or dialect
        held = self._through([source_form], target.messages)
        hold = partial(self._through, [self.to, source_form])
        if self.edits and same_meaning(hold(edited.messages), held, content_only=True):
            return Plan()
        try:
            gap = find_gap(source.messages, target.messages, held, hold)
        except Conflict:
            if not self.edits:
                raise
            # The edits of the first write may have changed the turns that both sides have.
            source, gap = edited, find_gap(edited.messages, target.messages, held, hold)
        losses = self._new_losses(source, gap)
        if not gap.missing:
            return Plan(note=gap.note)
        plan = self._extension(target, base, list(gap.missing.values()))
        plan.losses, plan.note = dict(Counter(loss.code for loss in losses)), gap.note
        return plan

    def _encode(self, history: Conversation | Messages, to: str, *, record: bool = False) -> codec.Result:
        return codec.encode(history, to, "all", signatures_from=self.signatures_from, record=record)

    def _through(self, dialects: Sequence[str], messages: Messages) -> Messages:
        for dialect in dialects:
            data = self._encode(messages, dialect).data
            messages = codec.read(data, dialect.partition("@")[0], spelling=False)[1].messages
        return messages

    def _new_losses(self, source: Conversation, gap: Gap) -> list[Loss]:
        """The losses in what the target does not have yet. Earlier ones were settled by an earlier run."""
        losses = [
            loss
            for loss in self._encode(source.messages, self.to).losses
            if loss.message is not None and (loss.message >= gap.cut or loss.message in gap.missing)
        ]
        if self.allow != "all" and (
            refused := [loss for loss in losses if loss.kind == "content" and loss.code not in self.allow]
        ):
            codes = ",".join(sorted({loss.code for loss in refused}))
            text = f"{refused[0].path}: {refused[0].detail}; to accept that, pass --allow {codes}"
            raise LossError(text, refused)
        return losses

    def _extension(self, target: Conversation, base: Record, added: Messages) -> Plan:
        """The new messages are written after the old ones, so that results find their calls."""
        whole = replace(target, messages=(*target.messages, *added))
        before, after = (self._encode(side, self.to, record=self.holds_lines) for side in (target, whole))
        findings = [finding.code for finding in check(whole) if finding.message >= len(target)]
        plan = Plan(len(added), after.data, findings=findings)
        kept = len(before.items)
        stored = base.data.strip()
        if after.items[:kept] == before.items and after.data.startswith(b"[") and stored.startswith(b"["):
            # The old messages stay byte for byte.
            plan.items = after.items[kept:]
            plan.data = json_array([stored[1:-1], *plan.items] if stored[1:-1].strip() else plan.items)
        elif self.per_message or before.losses:
            raise Conflict("adding the new messages would change ones that the target has")
        return plan

    def _fitted(self, plan: Plan) -> Plan:
        """Checked against the target's limits, and without what its store does not need."""
        if plan.messages is None:
            return plan
        for value in plan.items if self.per_message else [plan.data]:
            if fault := self.limits.value_fault(value):
                raise _Rejected("limit", fault)
        if not self.per_message:
            plan.items = ()
        return plan


def _unreadable(record: Record, error: DecodeError) -> Rejection:
    """Names the row at fault, which the codec's path gives unless the text is no JSON at all."""
    index = _MESSAGE_INDEX.match(error.path)
    at = int(index[1]) if index else None
    if at is None:
        at, error = _first_broken(record) or (None, error)
    row = str(record.rows[at]) if at is not None and at < len(record.rows) else None
    reason = f"{error.path}: {error.reason}" + (f"; {error.remedy}" if error.remedy else "")
    return Rejection(record.id, "unreadable", reason, row)


def _first_broken(record: Record) -> tuple[int, DecodeError] | None:
    start = 1
    for at, size in enumerate(record.sizes):
        try:
            jsontext.loads(record.data[start : start + size])
        except DecodeError as error:
            return at, error
        start += size + 1
    return None
