"""What `check` finds and what `repair` changes. Neither record holds message text."""

from msgspec import Struct

# Each finding's code and remedy. `repair` applies the remedies.
REMEDIES = {
    "split-call": "sum the chunks",
    "result-before-call": "move it after the call",
    "unlinked-result": "give both the same id",
    "result-apart": "move it directly after the call",
    "orphan-result": "put a call before it",
    "repeated-result": "drop it if it is a copy, or else give it a call of its own",
    "unanswered-call": "add a result that says so",
    "repeated-id": "give the call and its result a new id",
    "call-id": "give the call and its result a new id",
    "invalid-arguments": "wrap the text in an object",
    "tool-name": "rename the tool",
    "declared-name": "rename the tool",
    "speaker-name": "rename the speaker",
    "message-id": "leave the id out",
    "reasoning-id": "leave the id out",
    "foreign-signature": "leave the signature out",
    "unsigned-reasoning": "leave the reasoning out",
    "dangling-reasoning": "leave its id out",
    "blank-text": "leave it out, or write (empty)",
    "empty-message": "leave it out",
    "empty-field": 'leave the key out, or write "" as the content',
    "half-emoji": "write U+FFFD for it",
    "misplaced-media": "move it to a user message",
    "long-result": "cut it short",
    "misplaced-system": "move it to the start",
    "opening-call": "put a user message before it",
    "too-many-messages": "keep the latest",
    "late-reasoning": "move the reasoning to the front",
    "unsigned-call": "give it the placeholder signature",
    "prefill-whitespace": "strip the white space",
}


class Finding(Struct, frozen=True, gc=False):
    """A reason for which a provider would reject a history."""

    code: str
    # Index of the message, and of the part in it if the finding is about one.
    # For a tool definition: None, and the tool's index.
    message: int | None
    part: int | None
    detail: str

    @property
    def path(self) -> str:
        if self.message is None:
            return f"$.tools[{self.part}]"
        return f"$.messages[{self.message}]" + ("" if self.part is None else f".parts[{self.part}]")

    @property
    def remedy(self) -> str:
        return REMEDIES[self.code]

    def __str__(self) -> str:
        return f"{self.path}: {self.code}: {self.detail}; {self.remedy}"


class Change(Struct, frozen=True, gc=False):
    """Something that an edit did. A repair's code is that of the finding it mended."""

    code: str
    # Index of the message in the history as it was before any edit; None for the tool definitions.
    message: int | None
    detail: str
    # Something that a model would have read is gone.
    lossy: bool = False

    @property
    def path(self) -> str:
        return "$.tools" if self.message is None else f"$.messages[{self.message}]"

    def __str__(self) -> str:
        return f"{self.path}: {self.code}: {self.detail}"
