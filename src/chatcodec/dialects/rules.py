"""The rules of the targets that `check` and `repair` can be asked about."""

from msgspec.structs import replace

from chatcodec.history.rules import Rules, Shape

# The stricter of the patterns that OpenAI has been seen to apply to a speaker's name.
_OPENAI_NAME = Shape("a-zA-Z0-9_-", 64)

OPENAI = Rules(
    call_id=Shape(max_length=40),
    tool_name=_OPENAI_NAME,
    speaker_name=_OPENAI_NAME,
    needs_parts=frozenset({"system", "user", "assistant"}),
    media_roles=frozenset({"user"}),
    results_follow_calls=True,
)
OPENAI_FINETUNE = replace(OPENAI, last_call_may_be_unanswered=True)

# The constructors of SystemMessage, UserMessage and TextContent throw on blank text.
LANGCHAIN4J = Rules(needs_parts=frozenset({"system", "user"}), needs_text=frozenset({"system", "user"}))
