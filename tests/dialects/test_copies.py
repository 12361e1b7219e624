"""Second copies of calls and citations: none goes unreported, and none outlives what it copies."""

import pytest

import chatcodec
from chatcodec import Edits, LossError

LISTED = {"name": "fare", "args": {}, "id": "c1", "type": "tool_call"}
MAP = "__gemini_function_call_thought_signatures__"


def raw(arguments="{}", signature=None):
    signed = {"extra_content": {"google": {"thought_signature": signature}}} if signature else {}
    return {"id": "c1", "type": "function", "function": {"name": "fare", "arguments": arguments}, **signed}


def ai(kwargs, content="", calls=(LISTED,)):
    return [
        {"type": "ai", "data": {"content": content, "additional_kwargs": kwargs, "tool_calls": list(calls)}}
    ]


@pytest.mark.parametrize("edits", [Edits(upgrade=True), Edits(repair=True)])
def test_a_copy_that_an_option_voids_is_reported(edits):
    document = ai({"tool_calls": [raw()]}, calls=[LISTED, {**LISTED, "id": None, "name": "sea fare"}])
    done = chatcodec.convert(document, "openai", "langchain-py", edits=edits)
    assert [loss.detail for loss in done.losses if loss.code == "unknown-key"] == [
        "only langchain has a place for 'data.additional_kwargs.tool_calls'"
    ]


@pytest.mark.parametrize(
    "document",
    [
        ai({"tool_calls": [raw(signature="QQ==")], MAP: {"c1": "Qg=="}}),
        ai({"tool_calls": [raw('{"old":1}', "Qg==")]}),
        ai({"tool_calls": [raw(signature="QQ==")]}, [{**LISTED, "extras": {"signature": "Qg=="}}]),
    ],
    ids=["in the map", "on a stale raw call", "on the block"],
)
@pytest.mark.parametrize("dialect", ["langchain-py", "langchain-js"])
def test_a_signature_that_only_a_disagreeing_copy_holds_is_content(document, dialect):
    back = chatcodec.convert(chatcodec.convert(document, "canonical", dialect).data, dialect)
    assert (back.value, back.losses) == (document, ())
    with pytest.raises(LossError, match="--allow extra-content"):
        chatcodec.convert(document, "gemini", dialect)


def test_annotations_are_lost_at_the_first_respelling_and_not_the_second():
    cited = {"type": "url_citation", "url_citation": {"url": "https://example.com", "start_index": 0}}
    content = [{"type": "refusal", "refusal": "No."}, {"type": "text", "text": "Noon."}]
    document = [{"role": "assistant", "content": content, "annotations": [cited]}]
    assert chatcodec.convert(document, "openai").value == document
    first = chatcodec.convert(document, "openai@finetune")
    second = chatcodec.convert(first.data, "openai@finetune")
    assert (first.loss_codes, "annotations" in first.value["messages"][0]) == (["unknown-key"], False)
    assert (second.data, second.losses) == (first.data, ())
