"""The right result for each fault that generated documents have shown."""

import json
import math

import pytest
from msgspec.structs import replace

import chatcodec
from chatcodec.dialects.spelling import find_patches
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Cache,
    DecodeError,
    Extra,
    LossError,
    Reasoning,
    Signature,
    Spelling,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
    jsontext,
)


def stored(kind, content="", **fields):
    return {"type": kind, "data": {"content": content, **fields}}


def raw_call(call_id, name="f", **more):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": "{}"}, **more}


def listed_call(call_id, name="f", **args):
    return {"id": call_id, "name": name, "args": args}


def places(result):
    return [(loss.code, loss.path) for loss in result.losses]


HI = {"role": "user", "content": "hi"}
SIGNED = {"extra_content": {"google": {"thought_signature": "QQ=="}}}
ROUND_TRIPS = {
    "shorthand with blocks alone": (
        "langchain-js",
        [{"role": "human", "content_blocks": [{"type": "text", "text": "hi"}]}],
    ),
    "a user's own escape key": (
        "langchain-js",
        [stored("ai", tool_calls=[listed_call("c1", __lc_escaped__=[1])])],
    ),
    "a signature in a raw call beside others in the map": (
        "langchain-py",
        [
            stored(
                "ai",
                additional_kwargs={
                    "tool_calls": [raw_call("c1", **SIGNED), raw_call("c2")],
                    "__gemini_function_call_thought_signatures__": {"c2": "Qg==", "gone": "Qw=="},
                },
            )
        ],
    ),
    "a key with a dollar sign on a call's block": (
        "langchain-py",
        [stored("ai", [{"type": "tool_call", **listed_call("c1"), "$ref": "x"}])],
    ),
    "half an emoji in a block's key": (
        "langchain-py",
        [stored("human", [{"type": "text", "text": "hi", "\ud83d": 1}])],
    ),
    "a key in the cache mark of an empty result": (
        "anthropic",
        [
            {
                "role": "user",
                "content": [
                    {
                        "type": "tool_result",
                        "tool_use_id": "t",
                        "cache_control": {"type": "ephemeral", "x": 1},
                    }
                ],
            }
        ],
    ),
    "messages as text inside a request": ("openai", {"request": {"messages": jsontext.text_of([HI])}}),
    "a request in a batch result": (
        "gemini",
        {"custom_id": "a", "response": {"body": {"contents": [{"role": "user", "parts": [{"text": "hi"}]}]}}},
    ),
    "a setting that the provider's parser would change": (
        "gemini",
        {"contents": [], "generationConfig": {"topP": math.inf}},
    ),
    "a candidate without a role": ("gemini", {"candidates": [{"content": {"parts": [{"text": "hi"}]}}]}),
}


@pytest.mark.parametrize(("dialect", "document"), ROUND_TRIPS.values(), ids=ROUND_TRIPS)
def test_an_awkward_document_comes_back(dialect, document):
    result = chatcodec.convert(chatcodec.convert(document, "canonical", dialect).data, dialect)
    assert (result.value, result.losses) == (document, ())


def test_a_candidate_without_a_role_is_the_models():
    assert type(chatcodec.decode(ROUND_TRIPS["a candidate without a role"][1])[0]) is AssistantMessage


def test_a_users_own_escape_key_reaches_another_dialect():
    (message,) = chatcodec.decode(ROUND_TRIPS["a user's own escape key"][1])
    assert message.tool_calls[0].args == {"__lc_escaped__": [1]}


def test_bare_strings_among_the_parts_are_langchains():
    assert chatcodec.decode([{"role": "user", "content": ["a", "b"]}])[0].text == "a\nb"


def test_an_edited_object_that_a_tool_returned_stays_an_object():
    conversation = chatcodec.decode([stored("tool", {"mail": "old"}, tool_call_id="c1")], "langchain-js")
    assert "old" not in repr(conversation[0].spelling)
    result = chatcodec.encode([replace(conversation[0], parts=(Text('{"mail":"new"}'),))], "langchain-js")
    assert result.value[0]["data"]["content"] == {"mail": "new"}


def test_a_call_without_a_block_keeps_its_place_in_the_list():
    block = {"type": "tool_use", "id": "c2", "name": "g", "input": {}}
    (message,) = chatcodec.decode(
        [stored("ai", [block], tool_calls=[listed_call("c1"), listed_call("c2", "g")])]
    )
    assert [call.id for call in message.tool_calls] == ["c1", "c2"]


def test_reasoning_text_beside_an_encrypted_block_is_reasoning():
    details = [{"type": "reasoning.encrypted", "data": "QQ=="}]
    document = [{"role": "assistant", "content": "hi", "reasoning": "hm", "reasoning_details": details}]
    assert chatcodec.decode(document)[0].parts[0] == Reasoning("hm")
    assert chatcodec.convert(document, "openai").value == document


def test_an_edit_voids_a_second_wording_of_the_reasoning():
    details = [{"type": "reasoning.summary", "summary": text} for text in ("secret", "plan")]
    document = [
        {"role": "assistant", "content": "", "reasoning": "secret\n\nplan", "reasoning_details": details}
    ]
    (message,) = chatcodec.decode(document)
    edited = replace(message, parts=(replace(message.parts[0], text="***"), message.parts[1]))
    assert b"secret" not in chatcodec.encode([edited], "openai").data


@pytest.mark.parametrize("target", ["openai", "openai-responses", "langchain4j", "anthropic", "gemini"])
def test_blank_values_are_no_loss(target):
    document = [
        stored("ai", [{"type": "reasoning"}, "hi"], id="", tool_calls=[listed_call("c1")]),
        stored("tool", "ok", id="", tool_call_id="c1", artifact={}),
    ]
    assert chatcodec.convert(document, target).losses == ()


def test_reasoning_that_is_only_an_id_is_no_content():
    document = [stored("ai", [{"type": "reasoning", "id": "rs_1", "summary": []}, "hi"])]
    assert places(chatcodec.convert(document, "openai")) == [("reasoning-id", "$.messages[0].parts[0].id")]


def test_reasoning_with_its_text_under_an_unknown_key_is_content():
    with pytest.raises(LossError):
        chatcodec.convert([stored("ai", [{"type": "reasoning", "x_text": "hm"}, "hi"])], "openai")


def test_an_item_id_that_is_stored_twice_is_one():
    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "f", "arguments": "{}"}
    items = [call, {"type": "web_search_call", "id": "ws_1"}]
    back = chatcodec.convert(chatcodec.convert(items, "langchain-js").data, "openai-responses")
    assert (back.value, back.losses) == (items, ())


@pytest.mark.parametrize("role", ["user", "assistant", "system"])
def test_a_blank_name_is_not_written_for_a_variant(role):
    document = [{"role": role, "content": "hi", "name": ""}]
    for result in (
        chatcodec.convert(document, "openai@chat"),
        chatcodec.encode(chatcodec.decode(document), "openai@chat"),
    ):
        assert result.value == [{"role": role, "content": "hi"}]


def test_a_blank_tool_name_is_taken_from_the_call():
    messages = [AssistantMessage((ToolCall("f", id="c1"),)), ToolResult(name="", call_id="c1")]
    assert chatcodec.encode(messages, "openai-functions").value[1]["name"] == "f"


def test_a_files_second_name_does_not_replace_its_first():
    block = {"type": "file", "base64": "QQ==", "filename": "first", "extras": {"filename": "second"}}
    written = chatcodec.convert([stored("human", [block])], "langchain-js").data
    assert chatcodec.decode(written)[0].parts[0].name == "first"


def test_the_mark_of_a_blank_result_is_reported():
    result = ToolResult((Text("", cache=Cache()),), call_id="c1")
    assert chatcodec.encode([result], "anthropic").loss_codes == ["empty-text"]


def test_a_setting_that_is_false_says_something():
    given, absent = ({"messages": [HI], **more} for more in ({"parallel_tool_calls": False}, {}))
    assert not chatcodec.same_meaning(chatcodec.decode(given), chatcodec.decode(absent))


@pytest.mark.parametrize("target", ["openai-functions", "langchain-functions"])
def test_a_result_that_would_answer_another_call_is_refused(target):
    first, second = (AssistantMessage((ToolCall("f", f'{{"n":{n}}}', f"c{n}"),)) for n in (1, 2))
    with pytest.raises(LossError) as refusal:
        chatcodec.encode([first, second, ToolResult((Text("one"),), call_id="c1")], target)
    assert places(refusal.value) == [("call-pairing", "$.messages[2].call_id")]


def test_the_id_of_a_later_call_is_reported():
    message = AssistantMessage((ToolCall("f"), ToolCall("g", id="c2")))
    assert chatcodec.encode([message], "openai-functions").loss_codes == ["calls-split", "call-id"]


def test_what_a_function_result_cannot_hold_is_reported():
    content = [{"type": "text", "text": "ok", "x": 1}, {"type": "x_part"}]
    result = chatcodec.convert(
        [{"role": "tool", "tool_call_id": "c", "content": content}], "openai-functions", allow="all"
    )
    assert result.value[0]["content"] == "ok"
    assert {"unknown-key", "opaque-part"} <= set(result.loss_codes)


def test_a_key_that_the_constructor_shape_needs_is_reported():
    result = chatcodec.convert([{**stored("human", "hi"), "id": 5}], "langchain-py@constructor")
    assert places(result) == [("unknown-key", "$.messages[0].extras")]


def test_an_encrypted_block_of_unknown_origin_does_not_become_anthropics():
    message = AssistantMessage((Reasoning(redacted=True, signature=Signature("QQ==")),))
    assert chatcodec.encode([message], "langchain4j@1.24", "all").loss_codes == ["reasoning"]


def test_a_signature_behind_a_gateway_does_not_become_openais():
    block = {"type": "reasoning", "reasoning": "hm", "extras": {"signature": "QQ=="}}
    (message,) = chatcodec.decode([stored("ai", [block], response_metadata={"model_provider": "openai"})])
    assert message.parts[0].signature == Signature("QQ==")


def test_thoughts_that_are_joined_and_moved_are_reported_as_both():
    message = AssistantMessage((Text("hi"), Reasoning("a"), Reasoning("b")))
    assert chatcodec.encode([message], "langchain4j@1.24").loss_codes == ["parts-reordered", "parts-joined"]


def test_a_cache_mark_on_a_part_that_moves_is_reported():
    message = AssistantMessage((ToolCall("f", id="c1"), Reasoning("hm", cache=Cache())))
    assert "cache-control" in chatcodec.encode([message], "langchain4j@1.24").loss_codes


@pytest.mark.parametrize(("arguments", "read"), [("{", "{"), (" ", "{}")])
def test_a_call_with_odd_arguments_keeps_its_cache_mark(arguments, read):
    message = AssistantMessage((ToolCall("f", arguments, "c1", cache=Cache()),))
    (call,) = chatcodec.decode(chatcodec.encode([message], "langchain-py").data)[0].parts
    assert replace(call, spelling=None) == ToolCall("f", read, "c1", cache=Cache())


def test_a_free_text_call_in_a_chunk_is_reported():
    chunk = AssistantChunk((ToolCall("f", "free", "c1", custom=True),))
    assert chatcodec.encode([chunk], "langchain-js@constructor").loss_codes == ["custom-call"]


def test_the_loss_of_a_citations_key_names_that_citation():
    spans = [{"url": "a"}, {"url": "b", "title": "B", "start_index": 0, "end_index": 2, "x": 1}]
    annotations = [{"type": "url_citation", "url_citation": span} for span in spans]
    document = [{"role": "assistant", "id": "msg_1", "content": "hi", "annotations": annotations}]
    result = chatcodec.convert(document, "openai-responses", "openai")
    assert ("unknown-key", "$.messages[0].parts[0].citations[1].extras") in places(result)


def test_annotations_on_a_list_of_one_text_are_citations():
    annotations = [{"type": "url_citation", "url_citation": {"url": "a"}}]
    document = [
        {"role": "assistant", "content": [{"type": "text", "text": "hi"}], "annotations": annotations}
    ]
    assert chatcodec.decode(document, "openai")[0].parts[0].citations[0].url == "a"


def test_the_spelling_of_the_source_does_not_reach_another_dialect():
    document = [{"type": "message", "role": "assistant", "content": [{"type": "refusal", "refusal": "no"}]}]
    by_way_of_the_model = chatcodec.encode(chatcodec.decode(document), "langchain-js")
    assert by_way_of_the_model.data == chatcodec.convert(document, "langchain-js").data


def test_half_an_emoji_does_not_change_the_order_of_the_losses():
    document = [{**stored("human", "\ud83d", b=1), "a": 1}]
    as_text = chatcodec.convert(jsontext.dumps(document), "openai")
    assert chatcodec.convert(document, "openai").losses == as_text.losses


def test_an_extra_without_a_key_is_reported():
    message = AssistantMessage((ToolCall("f", id="c1", extras=(Extra("openai", (), 1),)),))
    assert chatcodec.encode([message], "openai").loss_codes == ["unknown-key"]


def test_an_extra_may_stand_where_langchain_has_an_object():
    message = UserMessage((Text("hi"),), extras=(Extra("langchain", ("data", "response_metadata"), 1),))
    assert chatcodec.encode([message], "langchain-py").value[0]["data"]["response_metadata"] == 1


def test_a_patch_cannot_turn_a_message_into_something_else():
    written = {"role": "user", "parts": [{"text": "hi"}]}
    message = UserMessage((Text("hi"),), spelling=Spelling("gemini", patches=find_patches(written, "text")))
    assert chatcodec.encode([message], "gemini").value == {"contents": [written]}


@pytest.mark.parametrize(
    ("dialect", "document"),
    [("canonical", [{"type": "user", "\ud83d": 1}]), ("openai", [{"role": "user", "content": ["\ud83d"]}])],
)
def test_half_an_emoji_in_bad_input_is_a_decode_error(dialect, document):
    with pytest.raises(DecodeError):
        chatcodec.decode(document, dialect)


@pytest.mark.parametrize("beside", [{"id": "a"}, {"id": 4}, {"id": "a", "title": None}])
def test_javascripts_words_do_not_reach_python_inside_a_record(beside):
    generic = {"type": "generic", "data": {"content": "Too long.", "role": "critic"}}
    human = {"type": "human", "data": {"content": "Shorter?"}}
    record = chatcodec.convert({**beside, "messages": [generic, human]}, "langchain-py", "langchain-py").value
    first, second = record.pop("messages")
    assert (record, first["type"], second) == (beside, "chat", human)


@pytest.mark.parametrize("odd", [{"index": 0}, {"vendor": {"tries": [1]}}])
def test_one_odd_message_among_ordinary_ones(odd):
    call = {"id": "c1", "type": "function", "function": {"name": "fare", "arguments": "{}"}, **odd}
    messages = [
        {"role": "user", "content": "Fare?", "trace": 1},
        {"role": "assistant", "content": None, "tool_calls": [call], "trace": 2},
        {"role": "tool", "tool_call_id": "c1", "content": "9"},
    ]
    for data in (messages, json.dumps(messages)):
        assert chatcodec.convert(data, "openai").value == messages
        result = chatcodec.convert(data, "langchain-py")
        places = ["$.messages[0].extras", "$.messages[1].extras", "$.messages[1].parts[0].extras"]
        assert (result.source, [loss.path for loss in result.losses]) == ("openai", places)


def test_a_message_of_another_dialect_after_ordinary_ones_is_named():
    messages = [{"role": "tool", "tool_call_id": "c1", "content": "9"}, {"type": "AI", "text": "Nine."}]
    with pytest.raises(chatcodec.DecodeError, match="some messages are openai and others langchain4j"):
        chatcodec.decode(messages)


def test_calls_that_an_invalid_one_reorders_are_reported_once():
    calls = [chatcodec.ToolCall("fare", text, f"c{at}") for at, text in enumerate(["{", "", ""])]
    result = chatcodec.encode([AssistantMessage(tuple(calls))], "langchain-py")
    assert result.loss_codes == ["blank-arguments", "blank-arguments", "parts-reordered"]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "content": None, "text": "Fare?"},
        {"role": "user", "content": "", "message": "Fare?"},
        {"type": "human", "data": {"content": "", "body": "Fare?"}},
    ],
)
def test_words_beside_empty_content_are_content(message):
    with pytest.raises(LossError, match="--allow extra-content"):
        chatcodec.convert([message], "anthropic")
    assert chatcodec.convert([message], chatcodec.detect([message])).value == [message]


def test_ollamas_copy_of_an_empty_reply_is_no_content():
    data = {"content": "", "response_metadata": {"message": {"role": "assistant", "content": ""}}}
    assert chatcodec.convert([{"type": "ai", "data": data}], "openai").loss_codes == ["unknown-key"]


@pytest.mark.parametrize("key", ["answer", "reply", "history", "chat_history"])
def test_more_of_the_dialogue_beside_the_messages_is_content(key):
    with pytest.raises(LossError, match="--allow extra-content"):
        chatcodec.convert({"messages": [{"role": "user", "content": "Fare?"}], key: "Nine."}, "gemini")


@pytest.mark.parametrize("target", ["gemini", "anthropic"])
def test_a_data_url_that_is_no_base64_is_no_file_to_fetch(target):
    with pytest.raises(LossError, match="--allow image"):
        chatcodec.encode([UserMessage((chatcodec.Image("data:image/svg+xml,%3Csvg%3E"),))], target)
