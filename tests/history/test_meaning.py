from decimal import Decimal

import pytest

from chatcodec.building import assistant, chunk, custom, system, user
from chatcodec.history.meaning import differences, meaning, same_meaning
from chatcodec.model import (
    Cache,
    Citation,
    Conversation,
    Extra,
    Image,
    OpaqueMessage,
    OpaquePart,
    Reasoning,
    Removal,
    Signature,
    Spelling,
    Text,
    Tool,
    ToolResult,
    Usage,
)
from tests.support.histories import call, result


def with_arguments(text):
    return assistant(call("c", "f", text))


def extra(value, key="k", **fields):
    return Extra("openai", (key,), value, **fields)


def summary(left, right, **options):
    return [(found.path, found.kind, found.change) for found in differences(left, right, **options)]


SAME = {
    "spelling": (user(Text("a", spelling=Spelling("x")), spelling=Spelling("x", {"a": 1})), user("a")),
    "empty text": (user("", "a"), user("a")),
    "argument spelling": (with_arguments('{"a":1.0,"b":"\\u00e9"}'), with_arguments('{ "b":"é", "a":1 }')),
    "NaN": (with_arguments('{"a":NaN}'), with_arguments('{"a": NaN}')),
    "detail auto": (user(Image(url="u", detail="auto")), user(Image(url="u"))),
    "base64 alphabet": (user(Image(data="-_8=")), user(Image(data="+/8="))),
    "weight 1": (assistant("a", weight=1), assistant("a")),
    "derived total": (assistant(usage=Usage(1, 2, 3)), assistant(usage=Usage(1, 2))),
    "empty extra": (user("a", extras=(extra({}),)), user("a")),
    "order of extras": (user(extras=(extra(1), extra(2, "j"))), user(extras=(extra(2, "j"), extra(1)))),
    "exact number": (result("c", artifact={"a": 0.1}), result("c", artifact={"a": Decimal("0.10")})),
    "signer's label": (
        assistant(Reasoning("a", signature=Signature("s", "anthropic"))),
        assistant(Reasoning("a", signature=Signature("s"))),
    ),
}


@pytest.mark.parametrize(("left", "right"), SAME.values(), ids=SAME)
def test_same_meaning_is_equal_and_hashes_alike(left, right):
    assert same_meaning([left], [right])
    assert len({*meaning([left]), *meaning([right])}) == 1


DIFFERENT = {
    "text": (user("a"), user("b"), ".parts[0].text", "content"),
    "after empty text": (user("", "a"), user("b"), ".parts[1].text", "content"),
    "last digit": (
        with_arguments('{"a":0.10000000000000000001}'),
        with_arguments('{"a":0.1}'),
        ".parts[0].arguments",
        "content",
    ),
    "true and 1": (with_arguments('{"a":true}'), with_arguments('{"a":1}'), ".parts[0].arguments", "content"),
    "broken text": (with_arguments("{a"), with_arguments("{ a"), ".parts[0].arguments", "content"),
    "weight 0": (assistant("a", weight=0), assistant("a"), ".weight", "content"),
    "removed id": (Removal(id="1"), Removal(id="2"), ".id", "content"),
    "signature": (assistant(Text("", signature=Signature("s"))), assistant(), ".parts[0]", "content"),
    "opaque part": (user(OpaquePart("x", [1])), user(OpaquePart("x", [True])), ".parts[0].value", "content"),
    "opaque message": (
        OpaqueMessage(dialect="x", value=1),
        OpaqueMessage(dialect="x", value=2),
        ".value",
        "content",
    ),
    "content extra": (user(extras=(extra(1, content=True),)), user(), ".extras.k", "content"),
    "bare error flag": (ToolResult(is_error=True), ToolResult(), ".is_error", "content"),
    "error flag": (result("c", is_error=True), result("c"), ".is_error", "metadata"),
    "zero extra": (user(extras=(extra(0),)), user(), ".extras.k", "metadata"),
    "artifact": (result("c", artifact=[1]), result("c", artifact=[True]), ".artifact", "metadata"),
    "id": (user("a", id="1"), user("a"), ".id", "metadata"),
    "lone speaker": (user("a", name="ann"), user("a"), ".name", "metadata"),
    "developer": (system("a", developer=True), system("a"), ".developer", "metadata"),
    "chunk": (chunk("a"), assistant("a"), ".type", "metadata"),
    "cache": (user(Text("a", cache=Cache())), user("a"), ".parts[0].cache", "metadata"),
    "citation": (user(Text("a", (Citation("u"),))), user("a"), ".parts[0].citations", "metadata"),
}


@pytest.mark.parametrize(("left", "right", "path", "kind"), DIFFERENT.values(), ids=DIFFERENT)
def test_a_difference_has_a_path_and_a_kind(left, right, path, kind):
    assert [found[:2] for found in summary([left], [right])] == [(f"$.messages[0]{path}", kind)]
    assert same_meaning([left], [right], content_only=True) == (kind == "metadata")


def test_another_role_is_another_message():
    assert summary([custom("critic", "a")], [user("a")]) == [
        ("$.messages[0]", "content", "removed"),
        ("$.messages[0]", "content", "added"),
    ]


def test_call_ids_count_by_how_they_pair_and_tool_names_follow_from_the_call():
    modern = [assistant(call("a"), call("b", "g")), result("a", "1"), result("b", "2")]
    legacy = [
        assistant(call(None), call(None, "g")),
        result(None, "1", name="f"),
        result(None, "2", name="g"),
    ]
    crossed = [modern[0], result("b", "1"), result("a", "2")]
    assert same_meaning(modern, legacy)
    assert [path for path, *_ in summary(modern, crossed)] == [
        "$.messages[1].call_id",
        "$.messages[2].call_id",
    ]


def test_names_that_tell_speakers_apart_are_content():
    named = [user("a", name="ann"), user("b", name="bob")]
    assert [kind for _, kind, _ in summary(named, [user("a"), user("b")])] == ["content", "content"]


def test_what_a_message_says_is_the_same_in_every_window():
    history = [user("a", name="ann"), assistant(call("c")), result("c"), user("b", name="bob")]
    whole, window = meaning(history, content_only=True), meaning(history[2:], content_only=True)
    assert [item.said for item in whole[2:]] == [item.said for item in window]


def test_a_message_put_between_a_call_and_its_result_is_one_difference():
    history = [assistant(call("c")), result("c")]
    assert summary(history, [history[0], user("wait"), history[1]]) == [("$.messages[1]", "content", "added")]


def test_edits_are_found_in_a_history_that_only_repeats_itself():
    left = [user("go on"), assistant("ok")] * 500
    right = [*left[:100], system("new"), *left[100:701], assistant("no"), *left[702:]]
    assert summary(left, right) == [
        ("$.messages[100]", "content", "added"),
        ("$.messages[701].parts[0].text", "content", "changed"),
    ]


def test_the_envelope_counts_between_conversations():
    left = Conversation((user("a"),), "s1", (Tool("f", parameters={"type": "object"}),))
    right = Conversation((user("a"),), "s2", (Tool("f"),))
    assert summary(left, right) == [
        ("$.id", "metadata", "changed"),
        ("$.tools[0].parameters", "content", "changed"),
    ]
    assert summary(left, right, content_only=True) == [("$.tools[0].parameters", "content", "changed")]
    assert same_meaning(left, [user("a")])


def test_empty_texts_do_not_stand_for_an_error_flag():
    two, one = ([ToolResult((Text(""),) * count, is_error=True)] for count in (2, 1))
    assert same_meaning(two, one, content_only=True)
    assert [each.kind for each in differences(two, [ToolResult()])] == ["content"]
