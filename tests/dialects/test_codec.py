"""The library's calls: input as people save it, limits, errors and the policy on losses."""

import copy
import json
import pickle
import subprocess
import sys

import pytest

import chatcodec
from chatcodec import DecodeError, LossError, ManyConversationsError, UsageError
from chatcodec.dialects import registry
from chatcodec.model import jsontext

CHAT = [{"role": "user", "content": "Ferry from Tromsø? ⛴"}, {"role": "assistant", "content": "At eight."}]
TEXT = json.dumps(CHAT, ensure_ascii=False, indent=1)
AUDIO = [
    {"role": "user", "content": [{"type": "input_audio", "input_audio": {"data": "AA==", "format": "wav"}}]}
]


@pytest.mark.parametrize(
    "data",
    [
        CHAT,
        tuple(CHAT),
        TEXT,
        "\ufeff" + TEXT,
        TEXT.encode(),
        bytearray(TEXT.encode()),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r\n") + "\r\n\r\n",
        TEXT.replace('"user"', '"User"').replace('"assistant"', '"ASSISTANT"'),
        {"messages": CHAT},
        {"messages": TEXT},
        {"request": {"messages": CHAT}},
        [json.dumps(message) for message in CHAT],
    ],
)
def test_every_way_to_give_one_history_reads_alike(data):
    assert chatcodec.convert(data, "openai@chat").value == CHAT


@pytest.mark.parametrize("data", [b"", " \r\n", b"\xef\xbb\xbf", "[]", {"messages": []}])
def test_empty_input_is_an_empty_history(data):
    assert chatcodec.convert(data, "langchain4j").data == b"[]"


def test_an_ordinary_message_has_empty_pockets():
    expected = chatcodec.Conversation(
        (chatcodec.user("Ferry from Tromsø? ⛴"), chatcodec.assistant("At eight."))
    )
    for dialect in ("openai", "langchain-py", "langchain-js", "langchain4j", "langchain4j-flat"):
        assert chatcodec.decode(chatcodec.convert(CHAT, dialect).data) == expected


@pytest.mark.parametrize(
    ("data", "path", "reason"),
    [
        ([CHAT[0], {"role": "user", "content": 5}], "$[1].content", "got int"),
        ({"messages": [{"role": "assistant", "tool_calls": "x"}]}, "$.messages[0].tool_calls", "got str"),
        (
            {"custom_id": "a", "body": {"messages": [{"content": "x"}, CHAT[0]]}},
            "$.body.messages[0].role",
            "missing",
        ),
        ([{"type": "chat", "data": {"content": "x"}}], "$[0].data.role", "missing"),
        ([{"type": "ai", "content": "x", "tool_calls": 1}], "$[0].tool_calls", "got int"),
        ([{"type": "USER", "contents": [{"type": "IMAGE"}]}], "$[0].contents[0].image", "missing"),
        ({"messages": 3}, "$.messages", "expected an array"),
        ({"chatcodec": 2, "messages": []}, "$.chatcodec", "version 2, and this release reads version 1"),
        ([{"author": "ida", "body": "x"}], "$[0]", "its keys: 'author', 'body'"),
        ([json.dumps(CHAT[0]), '{"role": "us'], "$[1]", "not valid JSON"),
        ([{**CHAT[0], "sent": {1, 2}}], "$[0]", "set is no JSON"),
        (b'[{"role": "user", "content": "\xe6\xf8"}]', "$", "not UTF-8"),
        ("7", "$", "expected an array of messages"),
    ],
)
def test_an_error_names_the_path_and_a_way_out(data, path, reason):
    with pytest.raises(DecodeError, match=reason) as error:
        chatcodec.decode(data)
    assert error.value.path == path
    assert error.value.remedy
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


def test_broken_json_is_placed_by_line():
    with pytest.raises(DecodeError, match=r"line 3: .*not valid JSON"):
        chatcodec.decode('[\n{"role": "user",\n"content" "x"}]')


@pytest.mark.parametrize(
    "data", [{"a": CHAT, "b": CHAT}, [CHAT, CHAT], f"{json.dumps(CHAT)}\n{json.dumps(CHAT)}"]
)
def test_decode_refuses_many_conversations(data):
    with pytest.raises(ManyConversationsError, match="iter_decode"):
        chatcodec.decode(data)


def test_two_dialects_that_would_read_an_input_differently_are_named():
    mixed = [{"role": "human", "content": "hi"}, {"role": "tool", "tool_call_id": "c", "content": "4"}]
    with pytest.raises(DecodeError, match=r"openai and langchain-py .*--from"):
        chatcodec.detect(mixed)
    assert type(chatcodec.decode(mixed, "langchain-py")[0]) is chatcodec.UserMessage


@pytest.mark.parametrize(
    "template",
    [
        '[{"role":"user","content":"x","trace":%s}]',
        '[{"role":"user","content":[{"type":"new","value":%s}]}]',
        '[{"type":"tool","data":{"content":"x","tool_call_id":"c","artifact":%s}}]',
        '[{"type":"ai","data":{"content":"","tool_calls":[{"id":"c","name":"f","args":{"a":%s}}]}}]',
        '[{"type":"AI","text":"x","attributes":{"a":%s}}]',
    ],
)
def test_the_limit_on_nesting(template):
    within = template % ("[" * 190 + "]" * 190)
    canonical = chatcodec.convert(within, "canonical").data
    assert chatcodec.convert(canonical, chatcodec.detect(within)).value == json.loads(within)
    for depth in (201, 100_000):
        with pytest.raises(DecodeError, match="nested more than 200"):
            chatcodec.convert(template % ("[" * depth + "]" * depth), "langchain4j-flat", allow="all")


def test_the_limit_on_size(monkeypatch):
    monkeypatch.setattr(jsontext, "MAX_DOCUMENT_BYTES", 2**20)
    with pytest.raises(DecodeError, match=r"over 1 MiB.*JSON Lines"):
        chatcodec.decode(b" " * 2**20 + b"[]")


def test_a_content_loss_is_refused_unless_its_own_code_is_allowed():
    for allow in ((), ["image"]):
        with pytest.raises(LossError, match=r"parts\[0\].*keeps it.*--allow audio") as refusal:
            chatcodec.convert(AUDIO, "langchain4j-flat", allow=allow)
        assert [loss.kind for loss in pickle.loads(pickle.dumps(refusal.value)).losses] == ["content"]
    for allow in ("audio", ["audio"], "all", ["all"]):
        assert chatcodec.convert(AUDIO, "langchain4j-flat", allow=allow).loss_codes == ["audio"]


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ({"to": "opnai"}, "did you mean openai"),
        ({"to": "openai@batch"}, "it has chat, request, finetune"),
        ({"to": "langchain4j@0.20"}, "no variant"),
        ({"to": "openai", "allow": ["images"]}, "did you mean image"),
        ({"to": "openai", "signatures_from": "gemini"}, "google"),
    ],
)
def test_wrong_usage_gets_a_hint(options, hint):
    with pytest.raises(UsageError, match=hint):
        chatcodec.convert(CHAT, **options)


def test_parsed_input_is_neither_changed_nor_shared():
    source = [{"role": "user", "content": "x", "trace": {"spans": [1]}}]
    before = copy.deepcopy(source)
    conversation = chatcodec.decode(source)
    assert source == before
    source[0]["trace"]["spans"].append(2)
    assert chatcodec.encode(conversation, "openai").value == before


@pytest.mark.parametrize("value", [None, 1, {"keys": [], "forms": []}])
def test_an_input_key_cannot_pose_as_the_reserved_field(value):
    text = json.dumps([{"role": "user", "content": "x", "$rest": value}])
    assert chatcodec.convert(text, "openai").value == json.loads(text)
    assert chatcodec.convert(text, "langchain4j").loss_codes == (["unknown-key"] if value else [])


def test_a_record_holds_the_id_that_a_document_cannot():
    line = {"session_id": "trip", "messages": CHAT}
    assert chatcodec.convert(line, "openai@chat", record=True).value == {"id": "trip", "messages": CHAT}
    assert chatcodec.convert(line, "openai@request", record=True).value == {
        "id": "trip",
        "request": {"messages": CHAT},
    }
    assert chatcodec.convert(line, "openai", record=True).value == line
    assert chatcodec.convert(line, "openai@finetune", record=True).loss_codes == ["conversation-id"]
    assert chatcodec.convert(line, "langchain4j").loss_codes == ["conversation-id"]


def test_the_choice_of_tool_follows_the_form_of_the_tools():
    legacy = {"messages": CHAT, "functions": [{"name": "fare"}], "function_call": {"name": "fare"}}
    modern = chatcodec.convert(legacy, "openai@request").value
    assert modern["tool_choice"] == modern["tools"][0] == {"type": "function", "function": {"name": "fare"}}
    assert chatcodec.convert(modern, "openai-functions@request").value == legacy


def test_importing_loads_no_other_dependency_than_msgspec():
    others = "{'click', 'rich', 'yaml', 'sqlalchemy', 'xopen', 'langchain_core'}"
    script = f"import sys, chatcodec; print(sorted({others} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize("target", registry.names())
def test_changing_the_value_changes_nothing_else(target):
    expected = chatcodec.convert(CHAT, target)
    result = chatcodec.convert(CHAT, target)
    assert result.value == json.loads(expected.data)
    result.value.clear()
    assert (result.data, result.items) == (expected.data, expected.items)


def test_the_value_has_floats_where_the_data_has_long_decimals():
    result = chatcodec.convert('[{"role":"user","content":"x","p":0.12345678901234567890123}]', "openai")
    assert type(result.value[0]["p"]) is float
    assert b"0.12345678901234567890123" in result.data


def test_an_object_that_is_no_json_gets_its_own_remedy():
    with pytest.raises(DecodeError, match=r"got bytes.*model_dump"):
        chatcodec.decode([{"role": "user", "content": b"hi"}])
    with pytest.raises(DecodeError, match=r"got int; correct the value"):
        chatcodec.decode([{"role": "user", "content": 5}])


def test_input_that_is_not_in_the_dialect_named_says_which_it_is_in():
    with pytest.raises(chatcodec.DecodeError, match="add the key, or read it with --from langchain4j"):
        chatcodec.decode('[{"type": "AI", "text": "Nine."}]', "anthropic")
    with pytest.raises(chatcodec.DecodeError, match=r"correct the value$"):
        chatcodec.decode('[{"role": "tool", "content": 9}]', "openai")
