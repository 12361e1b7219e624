"""The edits that `convert` and `migrate` can make between reading and writing."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from chatcodec.dialects.base import Target
from chatcodec.dialects.copies import voided_copies
from chatcodec.dialects.report import Note
from chatcodec.history.draft import AT_RISK, Draft
from chatcodec.history.findings import Change
from chatcodec.history.pairing import with_call_ids
from chatcodec.history.removals import surviving
from chatcodec.history.repairs import repair_draft
from chatcodec.history.selecting import latest, latest_after_user
from chatcodec.history.upgrading import without_old_spellings
from chatcodec.model import Conversation, Message, Removal

# Any client would have made these changes before it sent the history, so they void no signature.
_AS_IT_WAS_SENT = frozenset({"removal-applied", "message-removed", "chunks-merged", AT_RISK})


class Edited(NamedTuple):
    conversation: Conversation
    changes: list[Change]
    # For each message, the index of the source message that it came from or was added for.
    origins: list[int]
    # The content that went although the caller did not ask for that in so many words.
    notes: list[Note]

    def with_notes(self, written: Sequence[Note]) -> list[Note]:
        """These losses and the writer's, all at their places in the source."""
        return self.notes + [
            (code, index if index is None else self.origins[index], place, extra)
            for code, index, place, extra in written
        ]


class Edits(Struct, frozen=True, kw_only=True):
    """Which edits to make. They run in the order of these fields; an `Edits` with none set is false."""

    apply_removals: bool = False
    merge_chunks: bool = False
    keep_last: int | None = None
    upgrade: bool = False
    # Last, so that its output is what passes `check`. It may add to the messages that `keep_last` left.
    repair: bool = False

    def __bool__(self) -> bool:
        return self != Edits()

    def apply(self, conversation: Conversation, target: Target) -> Edited:
        draft = Draft(conversation)
        if self.apply_removals:
            _apply_removals(draft)
        elif self.repair or self.keep_last is not None:
            # The writer would apply them last, and so undo a repair or empty the window.
            if pending := _unheld_removals(draft.messages, target):
                for index in pending:
                    draft.lose("removal", index)
                _apply_removals(draft)
        if self.merge_chunks:
            draft.merge_chunks("chunks-merged")
            draft.commit()
        if self.keep_last is not None:
            window = latest_after_user if target.rules.user_before_calls else latest
            if dropped := draft.keep(window(draft.messages, self.keep_last)):
                draft.note("trimmed", dropped[0], f"left out {len(dropped):,} from here on", lossy=True)
            draft.commit()
        if self.upgrade:
            for index, message in enumerate(with_call_ids(draft.messages)):
                if message is not draft.messages[index]:
                    draft.messages[index] = message
                    draft.note("id-added", index, "gave a legacy call or result an id")
        if self.repair:
            repair_draft(draft, target.rules)
        edited, changes = draft.finish()
        notes: list[Note] = [(code, index, "", None) for code, index in draft.losses]
        for index, message in zip(draft.origins, edited, strict=True):
            if message is not conversation[index]:
                notes += voided_copies(conversation[index], message, index)
        if target.rules.signatures_from == "anthropic" and {each.code for each in changes} - _AS_IT_WAS_SENT:
            notes += [
                ("signature-context", each.message, "", None) for each in changes if each.code == AT_RISK
            ]
        return Edited(
            without_old_spellings(edited) if self.upgrade else edited, changes, draft.origins, notes
        )


def _unheld_removals(messages: Sequence[Message], target: Target) -> list[int]:
    pending = [index for index, message in enumerate(messages) if type(message) is Removal]
    if not pending or "removal" in target.abilities.holds:
        return []
    writer = target.dialect.writer(target)
    return [] if all(writer.is_own(messages[index]) for index in pending) else pending


def _apply_removals(draft: Draft) -> None:
    for index in draft.keep(surviving(draft.messages)):
        if type(draft.messages[index]) is Removal:
            draft.note("removal-applied", index, "applied the removal")
        else:
            draft.note("message-removed", index, "a later removal named this message", lossy=True)
    draft.commit()
