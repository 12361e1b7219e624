"""What belongs to one provider reaches that provider, by any route, and no other."""

import json

import pytest
from msgspec.structs import replace

import chatcodec
from chatcodec.model import (
    AssistantMessage,
    Conversation,
    Image,
    LossError,
    Reasoning,
    Signature,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    UserMessage,
)

OWN = {"anthropic": "anthropic", "google": "gemini", "openai": "openai-responses"}
TOKEN = "U0VDUkVU"
QUESTION = UserMessage((Text("Tide?"),))
SYSTEM = SystemMessage((Text("Be brief."),))
CALL = ToolCall("tide", id="c1")


def thinks(provider, *after):
    item_id = "rs_1" if provider == "openai" else None
    return AssistantMessage((Reasoning("Hm.", id=item_id, signature=Signature(TOKEN, provider)), *after))


def exchange(call_id):
    return [AssistantMessage((ToolCall("tide", id=call_id),)), ToolResult((Text("noon"),), call_id=call_id)]


def codes(messages, target, **options):
    return chatcodec.encode(messages, target, allow="all", **options).loss_codes


@pytest.mark.parametrize("provider", [*OWN, "bedrock", None])
@pytest.mark.parametrize("target", [*OWN.values(), "openai"])
def test_a_signature_reaches_its_own_provider_alone(provider, target):
    history = [QUESTION, thinks(provider, Text("Noon."))]
    result = chatcodec.encode(history, target, allow="all")
    assert (TOKEN.encode() in result.data) == (OWN.get(provider) == target)
    assert any(loss.kind == "content" for loss in result.losses) == (OWN.get(provider) != target)


@pytest.mark.parametrize("provider", OWN)
@pytest.mark.parametrize("framework", ["langchain-py", "langchain-js"])
def test_a_signature_comes_back_from_langchain(provider, framework):
    direct = chatcodec.encode([QUESTION, thinks(provider, Text("Noon."))], OWN[provider])
    stored = chatcodec.convert(direct.data, framework)
    assert chatcodec.convert(stored.data, OWN[provider]).value == direct.value


def test_a_signature_comes_back_from_langchain4j_once_its_provider_is_named():
    direct = chatcodec.encode([QUESTION, thinks("anthropic", Text("Noon."))], "anthropic")
    stored = chatcodec.convert(direct.data, "langchain4j@1.24").data
    with pytest.raises(LossError, match="if anthropic signed it, say so with --signatures-from"):
        chatcodec.convert(stored, "anthropic")
    assert chatcodec.convert(stored, "anthropic", signatures_from="anthropic").value == direct.value


def test_naming_a_provider_does_not_relabel_a_signature_that_has_one():
    assert "reasoning" in codes([thinks("google", Text("a"))], "anthropic", signatures_from="anthropic")


def test_an_unnamed_signature_from_gemini_goes_on_the_first_call():
    result = chatcodec.encode([QUESTION, thinks(None, Text("a"), CALL)], "gemini", signatures_from="google")
    assert [part.get("thoughtSignature") for part in result.value["contents"][1]["parts"]] == [
        None,
        None,
        TOKEN,
    ]


@pytest.mark.parametrize(
    "change",
    [
        exchange("a:b"),
        [UserMessage((Text("a"), Image(data="AAAA", mime_type="image/tiff")))],
        [UserMessage((Text("half \ud83d"),))],
        [UserMessage()],
    ],
    ids=["id", "image", "emoji", "blank"],
)
def test_a_change_voids_the_anthropic_signatures_after_it_and_not_those_before(change):
    reply = thinks("anthropic", Text("Noon."))
    history = [QUESTION, reply, *change, reply]
    losses = chatcodec.encode(history, "anthropic", allow="all").losses
    assert [loss.message for loss in losses if loss.code == "signature-context"] == [len(history) - 1]


def test_a_hoisted_system_message_voids_every_anthropic_signature():
    reply = thinks("anthropic", Text("Noon."))
    assert codes([QUESTION, reply, SYSTEM, QUESTION, reply], "anthropic").count("signature-context") == 2
    assert "signature-context" not in codes([SYSTEM, SYSTEM, replace(QUESTION, id="m1"), reply], "anthropic")


def test_rewritten_ids_pair_as_before_and_stay_when_the_history_grows():
    history = [*exchange("call_0"), *exchange("call_0"), *exchange("a b")]
    written = chatcodec.encode(history, "anthropic")
    back = chatcodec.decode(written.data)
    assert chatcodec.same_meaning(history, back.messages)
    assert chatcodec.check(back, "anthropic") == []
    longer = chatcodec.encode([*history, *exchange("call_0")], "anthropic")
    assert longer.value["messages"][:6] == written.value["messages"]


def test_a_result_before_its_call_still_names_it_after_rewriting():
    result, call = chatcodec.decode(chatcodec.encode(exchange("a b")[::-1], "anthropic").data)
    assert result.call_id == call.tool_calls[0].id != "a b"


REQUESTS = ["anthropic", "gemini", "openai@request", "openai-responses@request"]


@pytest.mark.parametrize("target", REQUESTS)
@pytest.mark.parametrize("source", REQUESTS)
def test_a_request_with_tools_crosses_without_a_loss(source, target):
    tool = Tool(
        "tide", "Tide times.", {"type": "object", "properties": {"port": {"type": ["string", "null"]}}}
    )
    request = Conversation((SYSTEM, QUESTION, *exchange("c1"), QUESTION), tools=(tool,))
    result = chatcodec.convert(chatcodec.encode(request, source).data, target)
    assert (result.source, result.losses) == (source.partition("@")[0], ())
    assert chatcodec.same_meaning(request, chatcodec.decode(result.data))


@pytest.mark.parametrize("target", ["anthropic", "gemini"])
def test_the_rows_of_a_store_keep_the_system_prompt(target):
    history = [SYSTEM, QUESTION, *exchange("c1")]
    rows = chatcodec.encode(history, target).items
    assert chatcodec.same_meaning(history, chatcodec.decode(list(map(json.loads, rows)), target).messages)


@pytest.mark.parametrize(
    ("text", "response"),
    [
        ('{"low":1.5}', {"low": 1.5}),
        ('{"low": 1.5}', {"output": '{"low": 1.5}'}),
        ('{"n":9007199254740993}', {"output": '{"n":9007199254740993}'}),
        ('{"error":"none"}', {"output": '{"error":"none"}'}),
        ('{"output":"a"}', {"output": '{"output":"a"}'}),
    ],
)
def test_a_result_is_an_object_for_gemini_only_if_it_reads_back_the_same(text, response):
    result = chatcodec.encode([ToolResult((Text(text),), name="tide", call_id="c1")], "gemini")
    assert result.value["contents"][0]["parts"][0]["functionResponse"]["response"] == response
    assert chatcodec.decode(result.data)[0].text == text


@pytest.mark.parametrize(
    ("target", "history", "expected"),
    [
        ("anthropic", [QUESTION, *exchange("a b")], ["call-id"]),
        ("anthropic", [QUESTION, AssistantMessage((Text("Low "),))], ["prefill-whitespace"]),
        ("anthropic", [QUESTION, thinks("google", Text("a"))], ["foreign-signature"]),
        ("anthropic", [QUESTION, SYSTEM, QUESTION], ["misplaced-system"]),
        ("gemini", [SYSTEM, *exchange("c1"), QUESTION], ["opening-call"]),
        ("gemini", [QUESTION, *exchange("c1")], ["unsigned-call"]),
        ("openai-responses", [QUESTION, thinks("openai")], ["dangling-reasoning"]),
        ("openai-responses", [QUESTION, *exchange("c" * 65)], ["call-id"]),
    ],
)
def test_check_knows_each_providers_rules(target, history, expected):
    assert chatcodec.check(history) == []
    assert [finding.code for finding in chatcodec.check(history, target)] == expected


def test_an_outputs_type_follows_the_latest_call_with_its_id():
    free_text = [AssistantMessage((ToolCall("sql", "SELECT 1", "c1", custom=True),)), exchange("c1")[1]]
    written = chatcodec.encode([*exchange("c1"), *free_text, *exchange("c1")], "openai-responses").value
    assert [item["type"] for item in written[1::2]] == [
        "function_call_output",
        "custom_tool_call_output",
        "function_call_output",
    ]
