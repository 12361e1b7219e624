"""What to write for each conversation. It touches no store, so on large input workers run it."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from chatcodec import codec
from chatcodec.checking import check
from chatcodec.dialects.registry import lookup
from chatcodec.dialects.report import CONTENT_CODES
from chatcodec.dialects.spelling import unspelled
from chatcodec.edits import Edits
from chatcodec.history.meaning import same_meaning
from chatcodec.history.pairing import calls
from chatcodec.migration.catch_up import Gap, Messages, Removed, find_gap
from chatcodec.migration.envelope import envelope_losses
from chatcodec.migration.ids import Task
from chatcodec.migration.overlap import Conflict
from chatcodec.migration.report import Rejection
from chatcodec.model import Conversation, jsontext
from chatcodec.model.errors import DecodeError, LossError, UsageError
from chatcodec.model.losses import Loss
from chatcodec.stores.base import Record, json_array
from chatcodec.stores.layout import Limits

Hook = Callable[[Conversation], Conversation | None]

_MESSAGE_INDEX = re.compile(r"\$\[(\d+)\]")


class Reject(Exception):
    """Raise it in a hook to keep one conversation out of the target. Its text goes into the journal."""


class Plan(Struct, gc=False):
    """With `messages` None, the target already has the conversation."""

    # How many messages the write adds.
    messages: int | None = None
    # The target's document as it shall be, and the messages in it that are new.
    data: bytes = b""
    items: Sequence[bytes] = ()
    losses: Sequence[str] = ()
    findings: Sequence[str] = ()
    changes: Sequence[str] = ()
    advice: Sequence[str] = ()
    note: str | None = None


class Planner(Struct, frozen=True, kw_only=True):
    to: str
    # The source's dialect, with its variant where the layout has one; None detects it.
    source: str | None
    allow: frozenset[str]
    signatures_from: str | None
    edits: Edits | None
    hook: Hook | None
    limits: Limits
    per_message: bool
    holds_lines: bool
    # The target takes any document, so a request or a record may keep what surrounds its messages.
    holds_envelopes: bool

    def check_form(self) -> None:
        """Refuse a dialect whose documents the target cannot hold at all."""
        trial = self._encode(
            Conversation(id="a" if self.holds_lines else None), self.to, record=self.holds_lines
        )
        if trial.losses:
            raise UsageError(f"a line of {self.to} has no id for a rerun to find; use chatcodec convert")
        if not self.holds_envelopes and not trial.data.startswith(b"["):
            raise UsageError(f"the target holds only messages, and {self.to} is a whole request")

    def __call__(self, tasks: Sequence[Task | Rejection]) -> list[Plan | Rejection]:
        return [self._attempt(task) if isinstance(task, Task) else task for task in tasks]

    def _attempt(self, task: Task) -> Plan | Rejection:
        name = task.source.id
        try:
            plan = self._first_write(task) if task.base is None else self._later_write(task, task.base)
        except DecodeError as error:
            return _unreadable(task.source, error)
        except LossError as error:
            codes = tuple(sorted({loss.code for loss in error.losses}))
            return Rejection(name, "content-loss", str(error), codes=codes)
        except Conflict as error:
            return Rejection(name, "conflict", str(error))
        except Reject as error:
            return Rejection(name, "hook", str(error))
        return self._fitted(name, plan)

    def _first_write(self, task: Task) -> Plan:
        plan = Plan()
        result = self._convert(task, self.allow, partial(self._prepared, task))
        plan.changes = [change.code for change in result.changes]
        plan.messages = len(result.conversation)
        plan.findings = self._findings(result)
        plan.data, plan.losses = result.data, result.loss_codes
        plan.advice = result.advice
        if self.per_message:
            plan.items = result.items
        return plan

    def _findings(self, result: codec.Result, start: int = 0) -> list[str]:
        """What the target's own rules find in the written messages from `start` on."""
        # Writing mends some faults, and can cause one by dropping content. Else reading it again is no use.
        if CONTENT_CODES.isdisjoint(result.loss_codes) and not check(result.conversation, self.to):
            return []
        written = self._read(result.data, self.to)
        return [finding.code for finding in check(written, self.to) if (finding.message or 0) >= start]

    def _prepared(self, task: Task, conversation: Conversation) -> Conversation:
        """After the hook, and out of the source's envelope. Only a line carries its own id."""
        if self.hook:
            hooked = self.hook(replace(conversation, id=task.source.id))
            conversation = conversation if hooked is None else hooked
        if self.holds_lines:
            return replace(conversation, id=task.target_id)
        is_kept = self.holds_envelopes and (conversation.tools or conversation.extras)
        return replace(conversation, id=None, spelling=conversation.spelling if is_kept else None)

    def _later_write(self, task: Task, base: Record) -> Plan:
        source = Conversation()

        def edit(conversation: Conversation) -> Conversation:
            nonlocal source
            source = self._prepared(task, conversation)
            return source

        anew = self._convert(task, "all", edit)
        edited = anew.conversation
        # With a loss that is not allowed, an equal result may hide a new message that was dropped whole.
        is_acceptable = not self._refused(anew.loss_codes)
        if is_acceptable and anew.data == base.data:
            return Plan()
        if base.fault:
            raise Conflict(f"the target's copy cannot be read: {base.fault}")
        try:
            target = codec.decode(base.data, self.to)
        except DecodeError as error:
            raise Conflict(f"the target's copy cannot be read: {error.path}: {error.reason}") from None
        source_form = self._source_form(task, anew)
        losses = self._accepted(envelope_losses(anew, target, source_form, self.to))
        if is_acceptable and same_meaning(self._read(anew.data, self.to), target, content_only=True):
            return Plan()
        hold = partial(self._through, [self.to, source_form])
        held = hold(self._through([source_form], target.messages))
        if self.edits and same_meaning(hold(edited.messages), held, content_only=True):
            return Plan()
        gap_after = partial(find_gap, target=target.messages, held=held, hold=hold, write=self._as_written)
        try:
            gap = gap_after(source.messages)
        except Conflict as error:
            if not self.edits or isinstance(error, Removed):
                raise
            # The edits of the first write may have changed the turns that both sides have.
            source, gap = edited, gap_after(edited.messages)
        losses += self._accepted(self._new_losses(source.messages, gap))
        if not gap.missing:
            return Plan(note=gap.note)
        plan = self._extension(target, base, list(gap.missing.values()))
        plan.losses = [loss.code for loss in losses] + ["rewritten-id"] * gap.renamed
        plan.note = gap.note
        return plan

    def _source_form(self, task: Task, converted: codec.Result) -> str:
        """A layout names its library's dialect, but may hold the legacy sibling, which is poorer."""
        if self.source and any(call.id is None for _, call in calls(converted.conversation.messages)):
            with suppress(DecodeError):
                if lookup(detected := codec.detect(task.source.data)).abilities.calls == "legacy":
                    return detected
        return self.source or converted.source or "canonical"

    def _convert(
        self, task: Task, allow: codec.Allow, edit: Callable[[Conversation], Conversation]
    ) -> codec.Result:
        return codec.convert(
            task.source.data,
            self.to,
            self.source,
            allow,
            signatures_from=self.signatures_from,
            record=self.holds_lines,
            edit=edit,
            edits=self.edits,
        )

    def _encode(self, history: Conversation | Messages, to: str, *, record: bool = False) -> codec.Result:
        return codec.encode(history, to, "all", signatures_from=self.signatures_from, record=record)

    def _through(self, dialects: Sequence[str], messages: Messages) -> Messages:
        """What is left after these dialects. Unspelled, so that neither side keeps more than the other."""
        for dialect in dialects:
            messages = self._read(self._encode(list(map(unspelled, messages)), dialect).data, dialect)
        return messages

    def _as_written(self, messages: Messages) -> Messages:
        return self._read(self._encode(messages, self.to).data, self.to)

    @staticmethod
    def _read(data: bytes, dialect: str) -> Messages:
        return codec.read(data, dialect, spelling=False)[1].messages

    def _new_losses(self, source: Messages, gap: Gap) -> list[Loss]:
        """The losses that come with what the target does not have yet. An earlier run settled the others."""
        new, old = [], []
        for loss in self._encode(source, self.to).losses:
            if loss.message is not None and (loss.message >= gap.cut or loss.message in gap.missing):
                new.append(loss)
            elif loss.kind == "content":
                old.append(loss)
        # A new message can cost an old one something: its signature, or a name that now tells speakers apart.
        settled = set(self._encode(source[: gap.cut], self.to).losses) if old else set()
        return new + [loss for loss in old if loss not in settled]

    def _accepted(self, losses: list[Loss]) -> list[Loss]:
        if codes := self._refused(loss.code for loss in losses):
            refused = [loss for loss in losses if loss.code in codes]
            text = f"{refused[0].path}: {refused[0].detail}; accept the loss with --allow {','.join(codes)}"
            raise LossError(text, refused)
        return losses

    def _refused(self, codes: Iterable[str]) -> list[str]:
        return [] if "all" in self.allow else sorted(CONTENT_CODES.intersection(codes) - self.allow)

    def _extension(self, target: Conversation, base: Record, added: Messages) -> Plan:
        """The new messages are written after the old ones, so that results find their calls."""
        whole = replace(target, messages=(*target.messages, *added))
        before, after = (self._encode(side, self.to, record=self.holds_lines) for side in (target, whole))
        plan = Plan(len(added), after.data, findings=self._findings(after, len(target)))
        kept = len(before.items)
        stored = base.data.strip()
        if after.items[:kept] == before.items and after.data.startswith(b"[") and stored.startswith(b"["):
            # The old messages stay byte for byte.
            plan.items = after.items[kept:]
            plan.data = json_array([stored[1:-1], *plan.items] if stored[1:-1].strip() else plan.items)
        elif self.per_message or before.losses:
            raise Conflict("adding the new messages would change ones that the target has")
        return plan

    def _fitted(self, name: str, plan: Plan) -> Plan | Rejection:
        """Checked against the target's limits, and without what its store does not need."""
        if self.per_message:
            # A message may have been dropped whole, or split into several rows.
            plan.messages = len(plan.items) or None
        if plan.messages is None:
            return plan
        for value in plan.items if self.per_message else [plan.data]:
            if fault := self.limits.value_fault(value):
                return Rejection(name, "limit", fault)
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
