"""Histories for the tests of history operations: short builders, and strategies for valid and broken ones."""

from hypothesis import strategies as st

from chatcodec.building import assistant, chunk, custom, system, tool_result, user
from chatcodec.dialects.rules import ANTHROPIC, GEMINI, LANGCHAIN4J, OPENAI, OPENAI_FINETUNE, OPENAI_RESPONSES
from chatcodec.history.rules import Rules, Shape
from chatcodec.model import Image, Reasoning, Removal, Signature, Text, ToolCall, ToolResult

EVERY_RULE = Rules(
    call_id=Shape("a-zA-Z0-9", 9),
    tool_name=Shape("a-zA-Z0-9_-", 64),
    speaker_name=Shape("a-zA-Z0-9_-", 8),
    message_id=Shape("a-zA-Z0-9_-", 64, "msg"),
    reasoning_id=Shape("a-zA-Z0-9_-", 64, "rs"),
    needs_parts=frozenset({"system", "user", "assistant"}),
    needs_text=frozenset({"system", "user", "assistant", "tool"}),
    media_roles=frozenset({"user"}),
    max_messages=12,
    max_result_length=50,
    results_follow_calls=True,
    user_before_calls=True,
    trimmed_prefill=True,
    system_position="after-user",
    signatures_from="anthropic",
    signed_reasoning=True,
    reasoning_opens_tool_loop=True,
    signed_calls=True,
    reasoning_needs_sequel=True,
)
RULE_SETS = [Rules(), OPENAI, OPENAI_FINETUNE, OPENAI_RESPONSES, ANTHROPIC, GEMINI, LANGCHAIN4J, EVERY_RULE]


def call(id, name="f", arguments="{}", **fields):
    return ToolCall(name, arguments, id, **fields)


def result(call_id, text="ok", **fields):
    return ToolResult((Text(text),), call_id=call_id, **fields)


def texts(history):
    return [message.text for message in history]


_WORDS = st.sampled_from(["a", "b", "ok", "two words"])
_NAMES = st.sampled_from([None, "ann", "bob"])


@st.composite
def valid_histories(draw, interruptions=False):
    """Each call has one result after it; with `interruptions`, a user may speak in between."""
    messages = [system("rules")] if draw(st.booleans()) else []
    legacy = draw(st.booleans())
    for turn in range(draw(st.integers(0, 6))):
        id = f"m{turn}"
        kind = draw(st.sampled_from(["user", "reply", "calls"]))
        if kind != "calls":
            messages.append((user if kind == "user" else assistant)(draw(_WORDS), id=id, name=draw(_NAMES)))
            continue
        tools = draw(st.lists(st.sampled_from("fg"), min_size=1, max_size=3))
        calls = [call(None if legacy else f"c{turn}{n}", tool) for n, tool in enumerate(tools)]
        messages.append(assistant(*draw(st.lists(_WORDS, max_size=1)), *calls, id=id, name=draw(_NAMES)))
        for n, each in enumerate(calls):
            if interruptions and draw(st.booleans()):
                messages.append(user("wait"))
            messages.append(tool_result(each, draw(_WORDS), id=f"r{turn}{n}"))
    return messages


_CALL_IDS = st.sampled_from([None, None, "a", "b", "", "x" * 41, "a.b", "a__thought__s"])
_TOOLS = st.sampled_from(["f", "g", "", "my tool", "my_tool"])
_SIGNATURES = st.sampled_from([None, None, Signature("s", "anthropic"), Signature("s", "google")])
_CONTENT = st.one_of(
    st.builds(Text, st.sampled_from(["a", "b", "", " ", "end ", "long " * 20]), signature=_SIGNATURES),
    st.just(Image(url="https://example.com/a.png")),
)
_REPLY_PARTS = st.lists(
    st.one_of(
        _CONTENT,
        st.builds(call, _CALL_IDS, _TOOLS, st.sampled_from(["{}", '{"a":1}', "", '{"a":', "[1]"])),
        st.builds(call, _CALL_IDS, _TOOLS),
        st.builds(
            lambda text, id, signature: Reasoning(text, id=id, signature=signature),
            st.sampled_from(["hm", ""]),
            st.sampled_from([None, "rs_1", "bad"]),
            _SIGNATURES,
        ),
    ),
    max_size=3,
)
_LABELS = st.fixed_dictionaries(
    {"name": st.sampled_from([None, "a b", "a_b", "李", "王"]), "id": st.sampled_from([None, "msg_1", "1"])}
)
_PARTS = st.lists(_CONTENT, max_size=2)
_RESULTS = st.builds(
    lambda parts, call_id, name: ToolResult(tuple(parts), name=name, call_id=call_id),
    _PARTS,
    _CALL_IDS,
    st.none() | _TOOLS,
)
_OTHERS = st.one_of(
    st.builds(
        lambda make, parts, labels: make(*parts, **labels), st.sampled_from([user, system]), _PARTS, _LABELS
    ),
    st.builds(lambda parts: chunk(*parts), _REPLY_PARTS),
    st.sampled_from([custom("critic", "no"), Removal(id="1")]),
)
_REPLIES = st.builds(lambda parts, labels: assistant(*parts, **labels), _REPLY_PARTS, _LABELS)
broken_histories = st.lists(
    st.sampled_from([_RESULTS, _REPLIES, _OTHERS]).flatmap(lambda kind: kind), max_size=9
)
