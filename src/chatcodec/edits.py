"""The edits that `convert` and `migrate` can make between reading and writing."""

from msgspec import Struct

from chatcodec.checking import rules_of
from chatcodec.history.draft import Draft
from chatcodec.history.findings import Change
from chatcodec.history.pairing import with_call_ids
from chatcodec.history.removals import surviving
from chatcodec.history.repairs import repair_draft
from chatcodec.history.selecting import latest
from chatcodec.history.upgrading import without_old_spellings
from chatcodec.model import Conversation, Removal


class Edits(Struct, frozen=True, kw_only=True):
    """Which edits to make. They run in the order of these fields; an `Edits` with none set is false."""

    apply_removals: bool = False
    merge_chunks: bool = False
    keep_last: int | None = None
    upgrade: bool = False
    # Last, so that its output is what passes `check`. It may add to the messages that `keep_last` left.
    repair: bool = False
    # The dialect whose rules `repair` follows.
    target: str | None = None

    def __bool__(self) -> bool:
        return self != Edits(target=self.target)

    def __call__(self, conversation: Conversation) -> Conversation:
        return self.apply(conversation)[0]

    def apply(self, conversation: Conversation) -> tuple[Conversation, list[Change]]:
        """The edited conversation and every change, each at the index its message had in the source."""
        draft = Draft(conversation)
        if self.apply_removals:
            for index in draft.keep(surviving(draft.messages)):
                if type(draft.messages[index]) is Removal:
                    draft.note("removal-applied", index, "applied the removal")
                else:
                    draft.note("message-removed", index, "a later removal named this message", lossy=True)
            draft.commit()
        if self.merge_chunks:
            draft.merge_chunks("chunks-merged")
            draft.commit()
        if self.keep_last is not None:
            if dropped := draft.keep(latest(draft.messages, self.keep_last)):
                draft.note("trimmed", dropped[0], f"left out {len(dropped):,} from here on", lossy=True)
            draft.commit()
        if self.upgrade:
            for index, message in enumerate(with_call_ids(draft.messages)):
                if message is not draft.messages[index]:
                    draft.messages[index] = message
                    draft.note("id-added", index, "gave a legacy call or result an id")
        if self.repair:
            repair_draft(draft, rules_of(self.target))
        edited, changes = draft.finish()
        return without_old_spellings(edited) if self.upgrade else edited, changes
