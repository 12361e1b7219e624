import subprocess
import sys
from decimal import Decimal

import pytest
from langchain_core import messages as lc
from langchain_core.documents import Document

import chatcodec
from chatcodec import DecodeError, LossError, UsageError, assistant, image, user
from chatcodec.model import Audio, File, Image, OpaqueMessage


def test_media_comes_from_a_url_from_bytes_or_from_a_file(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"hi")
    (tmp_path / "a.wav").write_bytes(b"hi")
    assert image("https://a.test/i", detail="low") == Image(url="https://a.test/i", detail="low")
    inline = Image(data="aGk=", mime_type="image/png")
    assert image(b"hi", "image/png") == image("data:image/png;base64,aGk=") == inline
    assert chatcodec.file(tmp_path / "a.pdf") == File(data="aGk=", mime_type="application/pdf", name="a.pdf")
    assert chatcodec.audio(tmp_path / "a.wav") == Audio(data="aGk=", mime_type="audio/wav")


def test_a_data_url_may_have_parameters():
    built = chatcodec.audio("data:audio/webm;codecs=opus;base64,aGk=")
    assert built == Audio(data="aGk=", mime_type="audio/webm;codecs=opus")


def test_a_compressed_file_does_not_get_the_type_of_what_is_inside(tmp_path):
    for name in ("a.csv.gz", "a.csv.xz"):
        (tmp_path / name).write_bytes(b"hi")
    assert chatcodec.file(tmp_path / "a.csv.gz").mime_type == "application/gzip"
    with pytest.raises(UsageError, match="mime_type"):
        chatcodec.file(tmp_path / "a.csv.xz")


@pytest.mark.parametrize(
    ("build", "advice"),
    [
        (lambda: image("photo.jpg"), "pathlib.Path"),
        (lambda: image(r"C:\photo.jpg"), "pathlib.Path"),
        (lambda: image(b"hi"), "mime_type"),
        (lambda: user(["a", "b"]), "each an argument"),
    ],
)
def test_a_mistake_gets_advice(build, advice):
    with pytest.raises(UsageError, match=advice):
        build()


def test_forms_of_shorthand_mix():
    values = ["a", ("ai", "b"), {"type": "USER", "contents": [{"type": "TEXT", "text": "c"}]}, assistant("d")]
    expected = [user("a"), assistant("b"), user("c"), assistant("d"), user("e")]
    assert chatcodec.same_meaning(
        chatcodec.as_conversation([*values, lc.HumanMessage("e", id=None)]), expected, content_only=True
    )
    assert list(chatcodec.as_conversation("hello")) == [user("hello")]


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (("ai", "a"), "ai"),
        (("critic", "a"), "chat"),
        ({"role": "ai", "content": "a"}, "ai"),
        ({"type": "human", "content": "a"}, "human"),
    ],
)
def test_shorthand_is_written_as_whole_messages(value, kind):
    written = chatcodec.encode(chatcodec.as_conversation([value]), "langchain-py")
    assert [(message.type, message.content) for message in lc.messages_from_dict(written.value)] == [
        (kind, "a")
    ]


def test_the_items_of_one_responses_turn_make_one_message():
    items = [{"type": "function_call", "call_id": id, "name": "f", "arguments": "{}"} for id in "ab"]
    _, reply = chatcodec.as_conversation(["hi", *items])
    assert [call.id for call in reply.tool_calls] == ["a", "b"]


def test_a_gemini_result_without_an_id_finds_its_call():
    contents = [
        {"role": "model", "parts": [{"functionCall": {"id": "c1", "name": "f", "args": {}}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"output": "4"}}}]},
    ]
    assert chatcodec.as_conversation(["hi", *contents])[1:] == chatcodec.decode(contents).messages


@pytest.mark.parametrize(
    ("read", "value", "advice"),
    [
        (chatcodec.as_conversation, {"system": "s", "messages": []}, r"^\$: .*with decode"),
        (chatcodec.as_message, {"contents": [{"parts": [{"text": "a"}]}]}, "with decode"),
        (chatcodec.as_message, [lc.HumanMessage("a"), lc.AIMessage("b")], "as_conversation"),
        (chatcodec.as_conversation, ["a", [user("b")]], r"^\$\[1\]: .*unpack"),
        (chatcodec.as_conversation, ["a", chatcodec.as_conversation("b")], "unpack"),
    ],
)
def test_many_messages_in_the_place_of_one_get_advice(read, value, advice):
    with pytest.raises(DecodeError, match=advice):
        read(value)


def test_one_message_stands_for_a_list_of_it():
    live = lc.HumanMessage("a")
    assert chatcodec.from_langchain(live) == chatcodec.from_langchain([live])
    assert list(chatcodec.update([user("a")], user("b"))) == [user("a"), user("b")]


@pytest.mark.parametrize("value", [[{"role": "user", "content": "a"}], {}, "a", None])
def test_from_langchain_takes_only_live_messages(value):
    with pytest.raises(UsageError, match="as_conversation"):
        chatcodec.from_langchain(value)


def test_a_value_that_is_no_message_is_named_by_its_place():
    with pytest.raises(DecodeError) as raised:
        chatcodec.as_conversation(["a", 42])
    assert raised.value.path == "$[1]"


def test_live_objects_come_back_equal():
    usage = {"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}
    messages = [
        lc.SystemMessage("rules"),
        lc.HumanMessage(
            [{"type": "text", "text": "a"}, {"type": "image", "url": "https://a.test/i"}], name="ann"
        ),
        lc.AIMessage("", tool_calls=[{"id": "c", "name": "f", "args": {"a": 1}}], usage_metadata=usage),
        lc.ToolMessage("no", tool_call_id="c", status="error", artifact={"rows": [1]}),
        lc.ChatMessage(content="hm", role="critic"),
        lc.FunctionMessage("4", name="f"),
        lc.AIMessageChunk("pie", additional_kwargs={"k": 1}),
        lc.RemoveMessage(id="1"),
    ]
    back, losses = chatcodec.to_langchain(chatcodec.from_langchain(messages))
    assert (back, list(losses)) == (messages, [])


def test_an_artifact_is_taken_as_its_fields_or_refused_if_it_is_no_json():
    documents = lc.ToolMessage("a", tool_call_id="c", artifact=[Document("page")])
    assert chatcodec.from_langchain([documents])[0].artifact[0]["page_content"] == "page"
    with pytest.raises(DecodeError, match="bytes"):
        chatcodec.from_langchain([lc.ToolMessage("a", tool_call_id="c", artifact=b"x")])


def test_to_langchain_respells_what_langchain_would_not_load():
    stored = [{"type": "Ai", "data": {"content": "a", "response_metadata": None}}]
    assert chatcodec.to_langchain(chatcodec.decode(stored, "langchain-py")).messages == [lc.AIMessage("a")]
    stored = [{"type": "ai", "data": {"content": "a", "additional_kwargs": None}}]
    assert chatcodec.to_langchain(chatcodec.decode(stored, "langchain-py")).messages == [lc.AIMessage("a")]
    with pytest.raises(LossError, match="opaque-message"):
        chatcodec.to_langchain(chatcodec.decode([{"type": "note", "data": {"content": "a"}}], "langchain-py"))


def test_to_langchain_refuses_to_lose_content():
    history = [OpaqueMessage(dialect="langchain4j", value={"type": "CUSTOM"})]
    with pytest.raises(LossError):
        chatcodec.to_langchain(history)
    assert [loss.code for loss in chatcodec.to_langchain(history, "all").losses] == ["opaque-message"]


def test_langchain_is_not_imported_until_it_is_used():
    code = "import sys, chatcodec; chatcodec.as_message(('ai', 'hi')); print('langchain_core' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_live_messages_report_a_number_that_a_float_cannot_hold():
    listed = {"name": "f", "args": {"n": Decimal("1E+400")}, "id": "c"}
    stored = [{"type": "ai", "data": {"content": "", "tool_calls": [listed]}}]
    _, losses = chatcodec.to_langchain(chatcodec.decode(stored, "langchain-py"))
    assert [(loss.code, loss.message) for loss in losses] == [("long-decimal", 0)]


def test_half_an_emoji_in_the_name_of_a_live_attribute_is_mended_and_reported():
    stored = [{"type": "human", "data": {"content": "Hi", "mood\ud83d": 1}}]
    (live,), losses = chatcodec.to_langchain(chatcodec.decode(stored, "langchain-py"))
    assert (live.model_extra, [loss.code for loss in losses]) == ({"mood\ufffd": 1}, ["half-emoji"])
