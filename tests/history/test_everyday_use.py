"""What the LangChain4j and LangChain tutorials do with messages, done with chatcodec."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import chatcodec
from chatcodec import assistant, chunk, image, system, tool_call, tool_result, user
from chatcodec.model import (
    AssistantMessage,
    Audio,
    Image,
    Message,
    Removal,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)
from tests.support.histories import texts


def written(messages, dialect="openai"):
    return chatcodec.encode(messages, dialect).value


def from_javascript(kind, **fields):
    return chatcodec.as_message({"type": kind, "data": fields})


def test_a_conversation_is_built_turn_by_turn():
    messages = [system("Be helpful."), user("Capital of France?")]
    messages += [assistant("Paris."), user("And Spain?")]
    assert [(item["role"], item["content"]) for item in written(messages)] == [
        ("system", "Be helpful."),
        ("user", "Capital of France?"),
        ("assistant", "Paris."),
        ("user", "And Spain?"),
    ]


def test_a_user_shows_images_from_the_web_and_from_a_file(tmp_path):
    (tmp_path / "photo.jpg").write_bytes(b"hi")
    message = user("Compare:", image("https://a.test/1.jpg"), image(tmp_path / "photo.jpg"))
    assert message.text == "Compare:"
    urls = [part["image_url"]["url"] for part in written([message])[0]["content"][1:]]
    assert urls == ["https://a.test/1.jpg", "data:image/jpeg;base64,aGk="]


@pytest.mark.parametrize(
    ("build", "mime_type", "kind"),
    [
        (chatcodec.image, "image/png", "IMAGE"),
        (chatcodec.audio, "audio/mp3", "AUDIO"),
        (chatcodec.video, "video/mp4", "VIDEO"),
        (chatcodec.file, "application/pdf", "PDF"),
    ],
)
def test_each_kind_of_media_reaches_langchain4j(build, mime_type, kind):
    message = user(build("https://a.test/m", mime_type), build(b"hi", mime_type))
    assert [part["type"] for part in written([message], "langchain4j")[0]["contents"]] == [kind, kind]


def test_each_call_of_a_reply_is_run_and_answered():
    reply = assistant("Checking.", tool_call("weather", {"city": "Paris"}, id="c1"))
    messages = [user("Weather?"), reply]
    messages += [tool_result(call, f"Sun in {call.args['city']}") for call in reply.tool_calls]
    assert (messages[2].call_id, messages[2].tool_name, messages[2].text) == ("c1", "weather", "Sun in Paris")
    assert chatcodec.check(messages, "openai") == []
    assert not assistant("No tools.").tool_calls


def test_a_result_must_carry_the_exact_id_of_its_call():
    messages = [assistant(tool_call("f", id="call_1")), ToolResult((Text("4"),), call_id="call_l")]
    assert [finding.code for finding in chatcodec.check(messages)] == ["unanswered-call", "orphan-result"]


def test_a_group_chat_keeps_its_names():
    messages = [user("React", name="Alice"), user("Vue", name="Bob")]
    assert [item["name"] for item in written(messages, "langchain4j")] == ["Alice", "Bob"]


def test_a_late_system_message_is_found_for_a_target_that_minds():
    rules = chatcodec.Rules(system_position="after-user")
    messages = [user("One"), assistant("Yes"), system("Be brief")]
    assert texts(chatcodec.repair(messages, rules).conversation) == ["Be brief", "One", "Yes"]


def test_a_window_keeps_the_system_message_and_the_latest():
    messages = [system("rules"), *(user(str(number)) for number in range(30))]
    assert list(chatcodec.trim(messages, 20)) == [messages[0], *messages[-19:]]
    assert list(chatcodec.trim(messages[1:], 10)) == messages[-10:]


def test_messages_are_immutable_and_can_be_shared_by_threads():
    message = user("Hello")
    with pytest.raises(AttributeError):
        message.name = "ann"
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(written, [[message]] * 2)) == [[{"role": "user", "content": "Hello"}]] * 2


def test_messages_and_parts_work_with_match():
    def describe(item):
        match item:
            case UserMessage(parts):
                return [describe(part) for part in parts]
            case AssistantMessage(tool_calls=[ToolCall(name), *_]):
                return name
            case Text(text) | SystemMessage(text=text):
                return text
            case Image(url=url) | Audio(url=url):
                return url
        return None

    items = [system("a"), user("b", image("gs://c"), chatcodec.audio("gs://d")), assistant(tool_call("e"))]
    assert list(map(describe, items)) == ["a", ["b", "gs://c", "gs://d"], "e"]
    assert [isinstance(item, Message) for item in (items[0], "a")] == [True, False]


def test_messages_are_saved_and_loaded_as_json_or_with_pickle():
    call = tool_call("f", id="c")
    conversation = chatcodec.as_conversation(
        [user("a", image("gs://b")), assistant(call), tool_result(call, "c")]
    )
    assert chatcodec.decode(chatcodec.encode(conversation, "canonical").data) == conversation
    assert pickle.loads(pickle.dumps(conversation)) == conversation


def test_a_window_is_saved_in_the_flat_file_format():
    messages = [
        system("You are a poet."),
        user("A poem?"),
        assistant("Roses"),
        user("A name?"),
        assistant("Ode"),
    ]
    saved = chatcodec.encode(chatcodec.trim(messages, 3), "langchain4j-flat").data
    assert [entry["type"] for entry in json.loads(saved)] == ["systemMessage", "userMessage", "aiMessage"]
    assert texts(chatcodec.decode(saved)) == ["You are a poet.", "A name?", "Ode"]


def test_a_message_has_a_name_an_id_or_a_role_of_its_own():
    (human,) = written([user("Hello", name="John", id="msg_123")], "langchain-js")
    (generic,) = written([chatcodec.custom("moderator", "Calm down")], "langchain-js")
    assert (human["data"]["name"], human["data"]["id"]) == ("John", "msg_123")
    assert (generic["type"], generic["data"]["role"]) == ("generic", "moderator")


def test_model_finish_reason_and_usage_are_fields():
    usage = {"prompt_tokens": 10, "completion_tokens": 20, "total_tokens": 30}
    metadata = {"model_name": "gpt-4o", "finish_reason": "stop", "usage": usage}
    reply = from_javascript("ai", content="Hello!", response_metadata=metadata)
    assert (reply.model, reply.finish_reason, reply.usage) == ("gpt-4o", "stop", Usage(10, 20, 30))
    (stored,) = written([assistant("Hello!", usage=Usage(10, 5, 15))], "langchain-js")
    assert stored["data"]["usage_metadata"] == {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}


def test_a_result_has_an_artifact_and_a_status():
    (stored,) = written(
        [tool_result(tool_call("f", id="c"), "no", is_error=True, artifact=[1])], "langchain-py"
    )
    assert (stored["data"]["status"], stored["data"]["artifact"]) == ("error", [1])


def test_provider_data_and_unknown_blocks_stay_with_their_dialect():
    content = [{"type": "image_data", "data": "aGk="}]
    message = from_javascript("human", content=content, additional_kwargs={"trace": 7})
    (stored,) = written([message], "langchain-js")
    assert (stored["data"]["content"], stored["data"]["additional_kwargs"]) == (content, {"trace": 7})


def test_a_legacy_call_and_its_function_message_are_upgraded():
    legacy = [
        from_javascript(
            "ai", content="", additional_kwargs={"function_call": {"name": "f", "arguments": "{}"}}
        ),
        from_javascript("function", content="4", name="f"),
    ]
    call, result = written(chatcodec.upgrade(legacy), "langchain-js")
    assert (result["type"], result["data"]["tool_call_id"]) == ("tool", call["data"]["tool_calls"][0]["id"])


def test_three_ways_to_write_a_message_mean_the_same():
    forms = [user("Hello"), ["human", "Hello"], {"role": "user", "content": "Hello"}]
    assert all(chatcodec.same_meaning([chatcodec.as_message(form)], forms[:1]) for form in forms)


def test_a_history_is_filtered_and_formatted():
    messages = [system("rules"), user("Hello"), assistant("Hi there!")]
    without_system = chatcodec.filter_messages(messages, exclude_roles="system")
    assert chatcodec.transcript(without_system) == "User: Hello\nAssistant: Hi there!"


def test_a_stream_is_accumulated_and_its_usage_comes_last():
    full = None
    for piece in (chunk("Hel"), chunk("lo"), chunk(usage=Usage(1, 2, 3))):
        full = piece if full is None else full + piece
    assert (full.text, full.usage) == ("Hello", Usage(1, 2, 3))


def test_a_removal_deletes_a_message_from_the_state():
    state = [user("a", id="1"), assistant("b", id="2")]
    assert texts(chatcodec.update(state, [Removal(id="1")])) == ["b"]


@pytest.mark.parametrize(
    "operation",
    [
        *(chatcodec.check, chatcodec.repair, chatcodec.upgrade, chatcodec.apply_removals),
        *(chatcodec.filter_messages, chatcodec.merge_runs, chatcodec.merge_chunks),
        *(chatcodec.transcript, chatcodec.to_langchain),
        lambda data: chatcodec.trim(data, 1),
        lambda data: chatcodec.update(data, []),
        lambda data: chatcodec.update([], data),
        lambda data: chatcodec.same_meaning([], data),
        lambda data: chatcodec.differences(data, []),
    ],
)
def test_an_operation_refuses_a_dialects_dicts(operation):
    with pytest.raises(chatcodec.UsageError, match="as_conversation"):
        operation([{"role": "tool", "tool_call_id": "x", "content": "Nine."}])
