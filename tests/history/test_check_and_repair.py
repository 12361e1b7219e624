import pytest

import chatcodec
from chatcodec.building import assistant, chunk, custom, system, user
from chatcodec.dialects.rules import ANTHROPIC, GEMINI, LANGCHAIN4J, OPENAI, OPENAI_FINETUNE
from chatcodec.history.checks import check
from chatcodec.history.findings import REMEDIES
from chatcodec.history.repairs import NO_RESULT, repair
from chatcodec.history.rules import Rules, Shape
from chatcodec.model import Conversation, Image, Patch, Reasoning, Signature, Spelling, Tool, ToolResult
from tests.support.histories import call, result

PICTURE = Image(url="https://example.com/a.png")
SIGNED = Reasoning("hm", signature=Signature("s", "anthropic"))
NEW_ID = "call_218fc23c2ad41640_1"
ANY = Rules()


def exchange(*parts, id="c", **fields):
    return [assistant(*parts, call(id, **fields)), result(id)]


# The rules, a history with that one fault, and what repair makes of it.
CASES = {
    "split-call": (
        ANY,
        [chunk(call("c", "f", "{", index=0), call(None, "", "}", index=0)), result("c")],
        exchange(),
    ),
    "result-before-call": (ANY, exchange()[::-1], exchange()),
    "unlinked-result": (
        ANY,
        [assistant(call("c")), result(None, name="f")],
        [assistant(call("c")), result("c", name="f")],
    ),
    "result-apart": (OPENAI, [assistant(call("c")), user("wait"), result("c")], [*exchange(), user("wait")]),
    "orphan-result": (ANY, [user("a"), result("c")], [user("a"), *exchange(name="unknown")]),
    "repeated-result": (ANY, [*exchange(), result("c")], exchange()),
    "unanswered-call": (
        ANY,
        [assistant(call("c")), user("hello?")],
        [assistant(call("c")), result("c", NO_RESULT, is_error=True), user("hello?")],
    ),
    "repeated-id": (ANY, exchange() * 2, exchange() + exchange(id=NEW_ID)),
    "call-id": (OPENAI, exchange(id="c" * 41), exchange(id=NEW_ID)),
    "invalid-arguments": (
        ANY,
        exchange(arguments='{"a'),
        exchange(arguments='{"invalid_arguments":"{\\"a"}'),
    ),
    "tool-name": (OPENAI, exchange(name="web.search"), exchange(name="web_search")),
    "speaker-name": (OPENAI, [user("a", name="José M")], [user("a", name="Jose_M")]),
    "message-id": (Rules(message_id=Shape(prefix="msg")), [user("a", id="lc_1")], [user("a")]),
    "reasoning-id": (
        Rules(reasoning_id=Shape(prefix="rs")),
        [assistant(Reasoning("hm", id="1"))],
        [assistant(Reasoning("hm"))],
    ),
    "foreign-signature": (Rules(signatures_from="google"), [assistant(SIGNED)], [assistant(Reasoning("hm"))]),
    "unsigned-reasoning": (Rules(signed_reasoning=True), [assistant(Reasoning("hm"), "a")], [assistant("a")]),
    "dangling-reasoning": (
        Rules(reasoning_needs_sequel=True),
        [assistant(Reasoning("hm", id="rs_1"))],
        [assistant(Reasoning("hm"))],
    ),
    "blank-text": (LANGCHAIN4J, [user(" \0")], [user("(empty)")]),
    "empty-message": (GEMINI, [user("a"), assistant()], [user("a")]),
    "empty-field": (
        OPENAI,
        [assistant(spelling=Spelling("openai", patches=(Patch(("content",)),)))],
        [assistant(spelling=Spelling("openai"))],
    ),
    "half-emoji": (
        ANTHROPIC,
        exchange(arguments=r'{"a":"\ud83d\ude00 \\ud83d \uD83D"}'),
        exchange(arguments=r'{"a":"\ud83d\ude00 \\ud83d ' + '\ufffd"}'),
    ),
    "misplaced-media": (
        OPENAI,
        [assistant(call("c"), call("d")), ToolResult((PICTURE,), call_id="c"), result("d")],
        [
            assistant(call("c"), call("d")),
            result("c", "(attached below)"),
            result("d"),
            user("Attachment of the tool message above:", PICTURE),
        ],
    ),
    "long-result": (Rules(max_result_length=2), [assistant(call("c")), result("c", "okay")], exchange()),
    "misplaced-system": (
        Rules(system_position="after-user"),
        [user("a"), assistant("b"), system("c")],
        [system("c"), user("a"), assistant("b")],
    ),
    "opening-call": (
        Rules(user_before_calls=True),
        [system("a"), *exchange()],
        [system("a"), user("(continued)"), *exchange()],
    ),
    "too-many-messages": (Rules(max_messages=2), [*exchange(), user("a")], [user("a")]),
    "late-reasoning": (
        Rules(reasoning_opens_tool_loop=True),
        exchange("a", Reasoning("hm")),
        exchange(Reasoning("hm"), "a"),
    ),
    "unsigned-call": (
        Rules(signed_calls=True, signatures_from="google"),
        exchange(),
        exchange(signature=Signature("skip_thought_signature_validator", "google")),
    ),
    "prefill-whitespace": (Rules(trimmed_prefill=True), [assistant("Sure, ")], [assistant("Sure,")]),
}


# A declared name is about no message, and is tested with the providers.
@pytest.mark.parametrize("code", [code for code in REMEDIES if code != "declared-name"])
def test_each_fault_is_found_and_mended(code):
    rules, broken, mended = CASES[code]
    repaired, changes = repair(broken, rules)
    assert code in [finding.code for finding in check(broken, rules)]
    assert list(repaired) == mended
    assert [change.code for change in changes] == [code]
    lossy = ("foreign-signature", "unsigned-reasoning", "long-result", "too-many-messages")
    assert changes[0].lossy == (code in lossy)


def test_three_kinds_of_broken_pairing_are_told_apart():
    history = [result("c0"), result("c1"), assistant(call("c1"), call("c2", "book")), user("hello?")]
    assert [str(finding) for finding in check(history, OPENAI)] == [
        "$.messages[0]: orphan-result: result (c0) has no call; put a call before it",
        "$.messages[1]: result-before-call: result (c1) stands before its call in message 2;"
        " move it after the call",
        "$.messages[2].parts[1]: unanswered-call: call book (c2) has no result; add a result that says so",
    ]
    assert [change.message for change in repair(history, OPENAI).changes] == [0, 1, 2]


def test_a_last_unanswered_call_is_right_in_fine_tuning_data():
    history = [user("a"), assistant(call("c"))]
    assert check(history, OPENAI_FINETUNE) == []
    assert len(check(history, OPENAI)) == len(check([*history, user("b")], OPENAI_FINETUNE)) == 1


@pytest.mark.parametrize(
    ("message", "is_rejected"),
    [
        ({"role": "system", "content": ""}, False),
        ({"role": "assistant", "content": ""}, False),
        ({"role": "assistant", "content": None, "audio": {"id": "a"}}, False),
        ({"role": "assistant", "content": None, "refusal": "no"}, False),
        ({"role": "assistant", "content": None}, True),
        ({"role": "assistant"}, True),
        ({"role": "user", "content": []}, True),
        ({"role": "assistant", "content": "a", "tool_calls": []}, True),
    ],
)
def test_openai_takes_empty_text_but_no_null_and_no_empty_list(message, is_rejected):
    history = chatcodec.decode([message], "openai")
    assert [finding.code for finding in check(history, OPENAI)] == ["empty-field"] * is_rejected
    mended = {"role": message["role"], "content": message.get("content") or ""} if is_rejected else message
    assert chatcodec.encode(repair(history, OPENAI).conversation, "openai").value == [mended]


def test_an_empty_text_is_no_sequel_to_reasoning():
    findings = check(
        [assistant(Reasoning("hm", id="rs_1"), ""), assistant()], Rules(reasoning_needs_sequel=True)
    )
    assert [finding.code for finding in findings] == ["dangling-reasoning"]


def test_a_custom_role_begins_a_turn_as_a_user_does():
    history = [assistant("a"), custom("critic", "no"), assistant(call("c"), SIGNED), result("c")]
    assert [finding.code for finding in check(history, ANTHROPIC)] == ["late-reasoning"]


def test_a_system_message_does_not_close_a_tool_loop():
    history = [*exchange("a", SIGNED), system("b")]
    assert [finding.code for finding in check(history, ANTHROPIC)] == ["late-reasoning"]


def test_each_target_has_its_own_idea_of_blank():
    history = [user("\0"), user("\N{NO-BREAK SPACE}")]
    assert [finding.message for finding in check(history, LANGCHAIN4J)] == [0]
    assert [finding.message for finding in check(history, ANTHROPIC)] == [1]


def test_half_an_emoji_in_text_is_replaced():
    assert list(repair([user("go \ud83d")], ANTHROPIC).conversation) == [user("go \ufffd")]


def test_a_reused_id_does_not_tie_an_orphan_to_a_distant_call():
    history = [result("0"), *exchange(id="0"), assistant(call("0"))]
    codes = {finding.code for finding in check(history, ANY)}
    assert codes == {"orphan-result", "repeated-id", "unanswered-call"}


def test_calls_that_a_store_dropped_go_back_into_their_message():
    history = [assistant(), result("c", name="f"), result("d", name="g")]
    assert list(repair(history, OPENAI).conversation) == [assistant(call("c"), call("d", "g")), *history[1:]]


def test_a_second_result_that_says_something_else_is_kept():
    repaired, _ = repair([*exchange(), result("c", "later")], OPENAI)
    assert list(repaired) == [assistant(call("c"), call(NEW_ID)), result("c"), result(NEW_ID, "later")]


def test_legacy_results_keep_their_calls_when_a_missing_one_is_added():
    calls = assistant(call(None, "f", '{"n":1}'), call(None, "f", '{"n":2}'))
    for rules in (ANY, OPENAI):
        repaired, _ = repair([calls, user("wait"), result(None, "one", name="f")], rules)
        assert [message.text for message in repaired if type(message) is ToolResult] == ["one", NO_RESULT]


def test_renamed_speakers_stay_apart_and_keep_one_name():
    names = ["李", "王", "a b", "a_b", "李"]
    repaired, _ = repair([user("x", name=name) for name in names], OPENAI)
    renamed = [message.name for message in repaired]
    assert (len(set(renamed)), renamed[0], renamed[3]) == (4, renamed[4], "a_b")


def test_a_renamed_tool_is_renamed_in_its_definition_too():
    conversation = Conversation(tuple(exchange(name="a.b")), "s1", (Tool("a.b"),))
    assert repair(conversation, OPENAI).conversation == Conversation(
        tuple(exchange(name="a_b")), "s1", (Tool("a_b"),)
    )


@pytest.mark.parametrize(
    ("history", "at_risk"),
    [
        ([assistant(call("c")), user("a"), assistant(SIGNED, "b")], [2]),
        ([*exchange(arguments=""), assistant(SIGNED, "b")], [2]),
        ([assistant(SIGNED, call("c")), user("a")], []),
        (exchange(SIGNED, arguments=""), []),
    ],
)
def test_repair_says_when_it_edits_what_a_later_signature_covers(history, at_risk):
    changes = repair(history, ANY).changes
    assert [change.message for change in changes if change.code == "signatures-at-risk"] == at_risk


def test_findings_and_changes_hold_no_message_text():
    history = [
        user("secret", name="secret name"),
        assistant("secret", call("c", "f", "secret")),
        result("d", "secret"),
    ]
    assert "secret" not in repr((check(history, OPENAI), repair(history, OPENAI).changes))


def test_a_result_that_answers_an_opaque_call_is_no_orphan():
    call = {"type": "computer_call", "id": "cu_1", "call_id": "c1", "action": {"type": "screenshot"}}
    history = chatcodec.decode(
        [
            {"type": "ai", "data": {"content": [call]}},
            {"type": "tool", "data": {"content": "A map.", "tool_call_id": "c1"}},
        ]
    )
    assert chatcodec.check(history) == []
    assert chatcodec.repair(history).conversation == history
