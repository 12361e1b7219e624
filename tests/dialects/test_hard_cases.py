"""Small inputs of the kinds that break converters, each with its right result."""

import json
import re

import pytest
from langchain_core.messages import convert_to_openai_messages, messages_from_dict
from msgspec.structs import replace

import chatcodec
from chatcodec import AssistantMessage, DecodeError, LossError, OpaqueMessage, ToolResult, UserMessage
from chatcodec.dialects import registry
from chatcodec.model import jsontext

TARGETS = [
    target
    for name in registry.names()
    for target in (name, *(f"{name}@{variant}" for variant in registry.lookup(name).dialect.variants))
]
WITH_CALLS = [target for target in TARGETS if registry.lookup(target).abilities.calls != "none"]
WITH_CALL_IDS = [target for target in TARGETS if registry.lookup(target).abilities.calls == "ids"]


def call(call_id, name, arguments="{}", **more):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}, **more}


def calls(*tool_calls):
    return {"role": "assistant", "tool_calls": list(tool_calls)}


def reply(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def stored(kind, **data):
    return {"type": kind, "data": data}


def convert(messages, to, **options):
    return chatcodec.convert(json.dumps(messages), to, **options)


def through(messages, target):
    return chatcodec.decode(convert(messages, target).data, target)


def assert_round_trip(text):
    canonical = chatcodec.convert(text, "canonical").data
    back = chatcodec.convert(canonical, chatcodec.detect(text))
    assert jsontext.same(jsontext.loads(back.data), jsontext.loads(text))
    assert not back.losses


@pytest.mark.parametrize("target", WITH_CALLS)
def test_text_beside_calls_keeps_both(target):
    (message,) = through([{**calls(call("c1", "find")), "content": "Looking."}], target)
    assert (message.text, [each.name for each in message.tool_calls]) == ("Looking.", ["find"])


@pytest.mark.parametrize("target", ["openai", "langchain4j"])
def test_arguments_that_do_not_parse_stay_a_call(target):
    invalid = {"id": "c1", "name": "find", "args": '{"q":', "error": None}
    source = [
        stored("ai", content="", invalid_tool_calls=[invalid]),
        stored("tool", content="bad", tool_call_id="c1"),
    ]
    asked, answered = through(source, target)
    assert (asked.tool_calls[0].arguments, asked.tool_calls[0].id, answered.call_id) == ('{"q":', "c1", "c1")
    back = messages_from_dict(chatcodec.convert(convert(source, target).data, "langchain-py").value)
    assert (back[0].tool_calls, back[0].invalid_tool_calls[0]["args"]) == ([], '{"q":')


@pytest.mark.parametrize("target", WITH_CALLS)
def test_no_digit_of_the_arguments_changes(target):
    result = convert(
        [calls(call("c1", "pay", '{"n":9007199254740993,"p":0.12345678901234567890123}'))], target
    )
    assert b"9007199254740993" in result.data
    assert b"0.12345678901234567890123" in result.data
    if target.startswith("langchain"):
        assert ("large-integer" in result.loss_codes) == target.startswith("langchain-js")


def test_legacy_calls_to_one_function_get_distinct_lasting_ids():
    asking = {"role": "assistant", "content": None, "function_call": {"name": "add", "arguments": '{"a":1}'}}
    source = [asking, {"role": "function", "name": "add", "content": "3"}] * 2
    assert chatcodec.detect(source) == "openai-functions"
    first, first_result, second, second_result = written = convert(source, "openai").value
    ids = [first["tool_calls"][0]["id"], second["tool_calls"][0]["id"]]
    assert ids[0] != ids[1]
    assert ids == [first_result["tool_call_id"], second_result["tool_call_id"]]
    assert all(re.fullmatch("[A-Za-z0-9_-]{1,40}", each) for each in ids)
    assert convert(source + source, "openai").value[:4] == written


def test_a_function_message_alone_is_a_result_with_no_call():
    text = json.dumps([stored("function", name="add", content="3")])
    assert_round_trip(text)
    assert [(finding.code, finding.message) for finding in chatcodec.check(chatcodec.decode(text))] == [
        ("orphan-result", 0)
    ]


THREE_COPIES = [
    stored(
        "ai",
        content=[
            {"type": "text", "text": "One moment."},
            {"type": "tool_use", "id": "t1", "name": "find", "input": {"q": "old"}},
        ],
        tool_calls=[{"id": "t1", "name": "find", "args": {"q": "old"}}],
        additional_kwargs={"tool_calls": [call("t1", "find", '{"q": "old"}')]},
    )
]


@pytest.mark.parametrize("target", WITH_CALLS)
def test_a_call_stored_three_times_is_one_call(target):
    assert [each.args for each in through(THREE_COPIES, target)[0].tool_calls] == [{"q": "old"}]


def test_an_edit_reaches_all_three_copies_of_a_call():
    assert_round_trip(json.dumps(THREE_COPIES))
    (message,) = chatcodec.decode(THREE_COPIES)
    edited = replace(message, parts=(message.parts[0], replace(message.parts[1], arguments='{"q": "new"}')))
    written = chatcodec.encode([edited], chatcodec.detect(THREE_COPIES)).value
    assert written == json.loads(json.dumps(THREE_COPIES).replace("old", "new"))


def test_content_blocks_stand_in_for_content():
    blocks = [{"type": "text", "text": "ok"}]
    (message,) = chatcodec.decode(
        [stored("ai", content_blocks=blocks, response_metadata={"output_version": "v1"})]
    )
    assert (type(message), message.text) == (AssistantMessage, "ok")


@pytest.mark.parametrize("source", [None, "langchain-py", "langchain-js"])
def test_python_sees_an_image_and_a_role_that_javascript_wrote(source):
    image = {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}
    messages = [
        stored("human", content=[image]),
        stored("generic", role="moderator", content="Stay on topic."),
    ]
    loaded = messages_from_dict(convert(messages, "langchain-py", source=source).value)
    human, moderator = convert_to_openai_messages(loaded)
    assert human["content"][0]["image_url"]["url"] == "data:image/png;base64,iVBORw0KGgo="
    assert moderator == {"role": "moderator", "content": "Stay on topic."}


def test_an_image_in_a_result_needs_a_target_that_holds_it():
    image = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
    source = [stored("tool", tool_call_id="c1", content=[image])]
    assert convert(source, "langchain4j@1.13").value[0]["contents"][0]["image"] == image["image_url"]
    for target in ("langchain4j", "openai"):
        with pytest.raises(LossError, match="--allow image") as refusal:
            convert(source, target)
        keeper = re.search(r"(\S+) keeps it", str(refusal.value))[1]
        assert keeper != "canonical"
        assert b"a.png" in convert(source, keeper).data


def test_saved_chunks_are_not_summed_unasked():
    source = [stored("AIMessageChunk", content="hey"), stored("AIMessageChunk", content="there")]
    assert convert(source, "openai").value == [
        {"role": "assistant", "content": "hey"},
        {"role": "assistant", "content": "there"},
    ]


def test_two_generations_in_one_file():
    source = [
        {"type": "human", "text": "a"},
        stored("ai", content="b", usage_metadata=None, response_metadata=None),
    ]
    assert_round_trip(json.dumps(source))
    assert [(type(each), each.text) for each in chatcodec.decode(source)] == [
        (UserMessage, "a"),
        (AssistantMessage, "b"),
    ]


def test_the_oldest_langchain4j_is_brought_up_to_date_by_naming_a_release():
    source = [
        {"name": "ana", "text": "Rain?", "type": "USER"},
        {"toolExecutionRequest": {"name": "rain", "arguments": "{}"}, "type": "AI"},
        {"toolName": "rain", "text": "2 mm", "type": "TOOL_EXECUTION_RESULT"},
    ]
    user, asked, answered = convert(source, "langchain4j@1.24").value
    assert user == {"name": "ana", "contents": [{"text": "Rain?", "type": "TEXT"}], "type": "USER"}
    assert asked["toolExecutionRequests"] == [{"id": answered["id"], "name": "rain", "arguments": "{}"}]
    assert answered["id"]
    kept = convert(source, "langchain4j")
    assert kept.value == source
    assert "langchain4j@1.24" in kept.advice[0]


def test_an_empty_result_gets_a_placeholder_only_where_java_needs_one():
    source = [{**calls(call("c1", "ping", "")), "content": ""}, reply("c1", "")]
    for target in ("langchain4j", "langchain4j@1.10"):
        result = convert(source, target)
        assert (result.value[1]["text"], result.value[1]["toolName"]) == ("(empty)", "ping")
        assert [(loss.code, loss.kind, loss.message) for loss in result.losses] == [
            ("empty-text", "substitute", 1)
        ]
    result = convert(source, "langchain4j@1.24")
    assert (result.value[1]["contents"], result.losses) == ([{"text": "", "type": "TEXT"}], ())


@pytest.mark.parametrize(
    ("url", "encoded"),
    [
        ("https://example.com/my cat|1.png", "https://example.com/my%20cat%7C1.png"),
        (
            "https://example.com/100%/a[1].png?q=[2]#x#y",
            "https://example.com/100%25/a%5B1%5D.png?q=[2]#x%23y",
        ),
    ],
)
def test_a_url_that_java_refuses_is_encoded(url, encoded):
    result = convert(
        [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}], "langchain4j"
    )
    assert result.value[0]["contents"] == [
        {"image": {"url": encoded}, "detailLevel": "AUTO", "type": "IMAGE"}
    ]
    assert result.loss_codes == ["url-encoded"]


def test_redacted_reasoning_keeps_its_bytes_or_is_refused():
    source = [
        stored("ai", content=[{"type": "redacted_thinking", "data": "QQ=="}, {"type": "text", "text": "hi"}])
    ]
    assert convert(source, "langchain4j@1.24").value[0]["attributes"] == {"redacted_thinking": ["QQ=="]}
    with pytest.raises(LossError) as refusal:
        convert(source, "openai")
    assert [(loss.code, loss.path) for loss in refusal.value.losses] == [
        ("reasoning", "$.messages[0].parts[0]")
    ]


def test_a_signature_on_a_call_lands_where_each_framework_keeps_geminis():
    source = [calls(call("c1", "f", extra_content={"google": {"thought_signature": "U0lH"}}))]
    kwargs = convert(source, "langchain-py").value[0]["data"]["additional_kwargs"]
    assert kwargs == {"__gemini_function_call_thought_signatures__": {"c1": "U0lH"}}
    assert convert(source, "langchain4j@1.24").value[0]["attributes"] == {"thought_signature_c1": "U0lH"}
    with pytest.raises(LossError, match="--allow signature"):
        convert(source, "langchain4j")


@pytest.mark.parametrize("target", ["langchain-py@constructor", "langchain-js@constructor"])
def test_an_lc_key_is_unescaped_and_escaped_again(target):
    escaped = {"__lc_escaped__": {"lc": "en"}}
    kwargs = {"content": "", "tool_calls": [{"id": "c1", "name": "say", "args": escaped}]}
    source = [
        {"lc": 1, "type": "constructor", "id": ["langchain_core", "messages", "AIMessage"], "kwargs": kwargs}
    ]
    assert chatcodec.decode(source)[0].tool_calls[0].args == {"lc": "en"}
    assert convert(source, target).value[0]["kwargs"]["tool_calls"][0]["args"] == escaped


@pytest.mark.parametrize(
    "target", [target for target in TARGETS if target.startswith(("openai", "lang", "canon"))]
)
def test_half_an_emoji_is_written_back_as_its_escape(target):
    assert b"go \\ud83d" in chatcodec.convert(b'[{"role":"user","content":"go \\ud83d"}]', target).data


def test_nan_stays_for_python_and_is_reported_elsewhere():
    source = [stored("tool", content="x", tool_call_id="c1", artifact={"score": float("nan")})]
    assert_round_trip(json.dumps(source))
    for data in (source, json.dumps(source)):
        assert b'{"score":NaN}' in chatcodec.convert(data, "langchain-py@stored").data
        for_javascript = chatcodec.convert(data, "langchain-js")
        assert for_javascript.value[0]["data"]["artifact"] == {"score": None}
        assert for_javascript.loss_codes == ["non-finite-number"]
    json.loads(convert(source, "canonical").data, parse_constant=pytest.fail)


def test_messages_stored_as_json_text_load_and_their_text_stays_text():
    (message,) = chatcodec.decode([json.dumps(stored("human", content='{"a":1}'))])
    assert (type(message), message.text) == (UserMessage, '{"a":1}')


@pytest.mark.parametrize(
    ("message", "key"),
    [
        ({"role": "human", "message": "hello"}, "message"),
        (
            {"role": "user", "additional_kwargs": {}, "blocks": [{"block_type": "text", "text": "hello"}]},
            "blocks",
        ),
        ({"role": "assistant", "body": "hello"}, "body"),
        (stored("human", body="hello"), "body"),
        ({"type": "AI", "body": "hello"}, "body"),
        ({"type": "userMessage", "body": "hello"}, "body"),
    ],
)
def test_text_under_an_unknown_key_is_an_error_that_names_the_key(message, key):
    with pytest.raises(DecodeError, match=f"no content.*'{key}'") as error:
        convert([message], "openai", allow="all")
    assert error.value.path == "$[0]"
    assert "hello" not in str(error.value)


@pytest.mark.parametrize("target", [target for target in WITH_CALL_IDS if not target.startswith("gemini")])
def test_broken_pairing_is_converted_as_it_is(target):
    source = [
        reply("c0", "4"),
        reply("c1", "9"),
        calls(call("c1", "sq"), call("c2", "book")),
        {"role": "user", "content": "hello?"},
    ]
    orphan, early, asked, user = conversation = through(source, target)
    assert [orphan.call_id, early.call_id, *(each.id for each in asked.tool_calls)] == [
        "c0",
        "c1",
        "c1",
        "c2",
    ]
    assert (type(orphan), user.text) == (ToolResult, "hello?")
    assert len({finding.code for finding in chatcodec.check(conversation)}) == 3


def test_an_id_reused_every_turn_pairs_with_the_nearest_call():
    source = [
        calls(call("call_0", "a")),
        reply("call_0", "1"),
        calls(call("call_0", "b")),
        reply("call_0", "2"),
    ]
    assert [each["toolName"] for each in convert(source, "langchain4j").value[1::2]] == ["a", "b"]


def test_what_a_plain_object_mapper_wrote_is_explained():
    with pytest.raises(DecodeError, match=r"no content.*ChatMessageSerializer"):
        chatcodec.decode("[{},{},{}]")


def test_the_flat_stores_oddities_round_trip_but_are_never_made():
    text = '[ { "type" : "aiMessage", "message" : null }, { "type" : "noteMessage", "message" : "x" } ]'
    empty, opaque = chatcodec.decode(text)
    assert (type(empty), empty.parts, type(opaque)) == (AssistantMessage, (), OpaqueMessage)
    assert_round_trip(text)
    written = convert([{"role": "assistant", "content": None}], "langchain4j-flat").value
    assert written == [{"type": "aiMessage", "message": ""}]


def test_counts_and_settings_named_like_content_are_metadata():
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2, "input_token_details": {"audio": 0}}
    source = [
        stored("ai", content="x", usage_metadata=usage, response_metadata={"reasoning": {"effort": "low"}})
    ]
    assert {loss.kind for loss in convert(source, "openai").losses} == {"metadata"}
    with pytest.raises(LossError, match="extra-content"):
        convert([stored("ai", content="", additional_kwargs={"audio": {"id": "a1"}})], "openai")


@pytest.mark.parametrize("target", ["langchain-py", "langchain-js"])
def test_calls_that_share_an_id_may_not_swap_results(target):
    source = [calls(call("c", "a", "{"), call("c", "b")), reply("c", "for a"), reply("c", "for b")]
    with pytest.raises(LossError, match="--allow call-pairing"):
        convert(source, target)
