"""The rules of the targets that `check` and `repair` can be asked about."""

from msgspec.structs import replace

from chatcodec.history.rules import Rules, Shape
from chatcodec.model import Message, ToolResult

# The stricter of the patterns that OpenAI has been seen to apply to a speaker's name.
_OPENAI_NAME = Shape("a-zA-Z0-9_-", 64)


def _openai_empty_field(message: Message) -> str | None:
    """OpenAI takes "" as content, but no empty list, and null only beside a call or audio."""
    spelling = message.spelling
    if spelling is None or spelling.dialect not in ("openai", "openai-functions"):
        return None
    is_function = type(message) is ToolResult and message.call_id is None
    may_be_null = message.parts or is_function or any(extra.content for extra in message.extras)
    for patch in spelling.patches:
        if patch.path in (("content",), ("tool_calls",)) and patch.value == []:
            return str(patch.path[0])
        if patch.path == ("content",) and patch.value is None and not may_be_null:
            return "content"
    return None


OPENAI = Rules(
    call_id=Shape(max_length=40),
    tool_name=_OPENAI_NAME,
    declared_name=_OPENAI_NAME,
    speaker_name=_OPENAI_NAME,
    empty_field=_openai_empty_field,
    media_roles=frozenset({"user"}),
    results_follow_calls=True,
)
OPENAI_FINETUNE = replace(OPENAI, last_call_may_be_unanswered=True)

# Only name and position link a legacy call to its result.
LEGACY_CALLS = Rules(results_follow_calls=True)

# What Java's String.trim() takes away, which is not what str.strip() does.
JAVA_BLANKS = "".join(map(chr, range(0x21)))
# The constructors of SystemMessage, UserMessage and TextContent throw on blank text.
LANGCHAIN4J = Rules(
    needs_parts=frozenset({"system", "user"}), needs_text=frozenset({"system", "user"}), blanks=JAVA_BLANKS
)

_SAFE = "a-zA-Z0-9_-"
_SPEAKERS = frozenset({"system", "user", "assistant"})

ANTHROPIC = Rules(
    call_id=Shape(_SAFE),
    tool_name=Shape(max_length=200),
    declared_name=Shape(_SAFE, 128),
    needs_parts=frozenset({"system", "user"}),
    needs_text=_SPEAKERS,
    media_roles=frozenset({"user", "tool"}),
    max_messages=100_000,
    results_follow_calls=True,
    trimmed_prefill=True,
    whole_characters=True,
    system_position="after-user",
    signatures_from="anthropic",
    signed_reasoning=True,
    reasoning_opens_tool_loop=True,
)

# A call has its declaration's name, and that may hold dots and colons.
_GEMINI_NAME = Shape("a-zA-Z0-9_.:-", 128)

GEMINI = Rules(
    tool_name=_GEMINI_NAME,
    declared_name=replace(_GEMINI_NAME, first="a-zA-Z_"),
    needs_parts=_SPEAKERS,
    needs_text=frozenset({"system", "user"}),
    media_roles=frozenset({"user", "assistant", "tool"}),
    results_follow_calls=True,
    user_before_calls=True,
    signatures_from="google",
    signed_calls=True,
)

OPENAI_RESPONSES = Rules(
    call_id=Shape(max_length=64),
    tool_name=Shape(_SAFE, 128),
    declared_name=Shape(_SAFE, 128),
    message_id=Shape(_SAFE, 64, "msg"),
    reasoning_id=Shape(_SAFE, 64, "rs"),
    media_roles=frozenset({"system", "user", "tool"}),
    max_result_length=10_485_760,
    signatures_from="openai",
    reasoning_needs_sequel=True,
)
