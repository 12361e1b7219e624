"""What a target demands of a history, as plain data."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from chatcodec.model import Message

_ANY = r"\s\S"


class Shape(Struct, frozen=True):
    """The form that an id or a name must have. It is never empty."""

    # What may stand between the brackets of a regular expression's character class.
    characters: str = _ANY
    max_length: int | None = None
    prefix: str = ""
    # The same as `characters`, for the first one. It must include the underscore.
    first: str = _ANY

    def fits(self, text: str) -> bool:
        return matcher(self)(text) is not None

    def all_fit(self, texts: Iterable[str]) -> bool:
        return all(map(matcher(self), texts))

    def fit(self, text: str, suffix: str = "") -> str:
        """The nearest text of this shape that ends in `suffix`. Letters lose their accents."""
        letters = [c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)]
        text = re.sub(f"[^{self.characters}]", "_", "".join(letters).removeprefix(self.prefix))
        text = re.sub(f"^[^{self.first}]", r"_\g<0>", self.prefix + text)
        text = text[: self.max_length and self.max_length - len(suffix)] + suffix
        return re.sub(f"[^{self.characters}]", "0", text)

    def __str__(self) -> str:
        length = f"1 to {self.max_length}" if self.max_length else "1 or more"
        characters = "characters" if self.characters == _ANY else f"of [{self.characters}]"
        start = self.prefix or (f"one of [{self.first}]" if self.first != _ANY else "")
        return f"{length} {characters}" + (f", starting with {start}" if start else "")


@lru_cache(maxsize=64)
def matcher(shape: Shape) -> Callable[[str], object]:
    """`shape.fits` for a loop, which is spared a look-up for each text."""
    start = f"(?={re.escape(shape.prefix)})(?=[{shape.first}])"
    return re.compile(f"{start}[{shape.characters}]{{1,{shape.max_length or ''}}}").fullmatch


class Rules(Struct, frozen=True, kw_only=True):
    """A target's own rules. The defaults add none.

    Every target is held to these anyway: each call has one result, after it; each result has a call;
    call ids are unique; arguments are a JSON object.
    """

    call_id: Shape | None = None
    # For a tool's name in a call, and in its definition.
    tool_name: Shape | None = None
    declared_name: Shape | None = None
    speaker_name: Shape | None = None
    # For the ids of user, system and assistant messages, and of reasoning parts.
    message_id: Shape | None = None
    reasoning_id: Shape | None = None

    # The roles ("system", "user", "assistant") whose messages need at least one part.
    needs_parts: frozenset[str] = frozenset()
    # The roles (those, and "tool") in which a text part cannot be empty or white space alone.
    needs_text: frozenset[str] = frozenset()
    # The characters that count as white space there; None for Unicode's.
    blanks: str | None = None
    # Names the key for which a message's spelling has an empty value that the target rejects, if any.
    empty_field: Callable[[Message], str | None] | None = None
    # No text or arguments hold a lone surrogate.
    whole_characters: bool = False
    # The roles that may hold media; None allows all.
    media_roles: frozenset[str] | None = None
    max_messages: int | None = None
    max_result_length: int | None = None

    # Nothing stands between a message's calls and their results.
    results_follow_calls: bool = False
    # In fine-tuning data the last message may be a call: it is what the model learns to say.
    last_call_may_be_unanswered: bool = False
    # Some user message comes before the first call, and no system message counts as one.
    user_before_calls: bool = False
    # A last assistant message is a prefill, which cannot end in white space.
    trimmed_prefill: bool = False
    # "after-user": past the opening ones, a system message follows a user turn and is last or precedes
    # an assistant message.
    system_position: Literal["anywhere", "after-user"] = "anywhere"

    # The provider whose signatures the target verifies; any other provider's fail.
    signatures_from: str | None = None
    # Reasoning without a signature cannot be sent back.
    signed_reasoning: bool = False
    # If the reply that opened the current tool loop has reasoning, that comes first.
    reasoning_opens_tool_loop: bool = False
    # Since the last user message, the first call of each assistant message has a signature.
    signed_calls: bool = False
    # Reasoning that has an id is followed by the text or call that it led to.
    reasoning_needs_sequel: bool = False
