import operator
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatcodec.building import assistant, chunk, user
from chatcodec.history.merging import merge_chunks
from chatcodec.model import Citation, Extra, Reasoning, Signature, Text, ToolCall, Usage
from chatcodec.model.chunks import sum_chunks
from tests.support.histories import call, texts


def fragment(arguments, index=None, id=None, name=""):
    return ToolCall(name, arguments, id, index=index)


def add(chunks):
    return reduce(operator.add, chunks)


@st.composite
def pieces(draw, text):
    cuts = sorted(draw(st.lists(st.integers(0, len(text)), max_size=4)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def in_any_grouping(data, chunks):
    if len(chunks) == 1:
        return chunks[0]
    cut = data.draw(st.integers(1, len(chunks) - 1))
    return in_any_grouping(data, chunks[:cut]) + in_any_grouping(data, chunks[cut:])


@settings(max_examples=80, deadline=None)
@given(st.data(), st.text("ab \n", min_size=1, max_size=8))
def test_any_split_of_a_stream_sums_to_the_same_message(data, text):
    signature = Signature("s", "anthropic")
    arguments = ['{"city": "Paris"}', '{"n": 1.10}']
    parts = [Reasoning(piece) for piece in data.draw(pieces(text))] + [Reasoning(signature=signature)]
    parts += [Text(piece) for piece in data.draw(pieces(text))]
    parts += [fragment("", index, f"c{index}", "f") for index in (0, 1)]
    waiting = [data.draw(pieces(each)) for each in arguments]
    for index in data.draw(st.permutations([0] * len(waiting[0]) + [1] * len(waiting[1]))):
        parts.append(fragment(waiting[index].pop(0), index))
    chunks = [chunk(*group, id="m", model="x") for group in data.draw(pieces(parts))]
    chunks += [chunk(finish_reason="stop", usage=Usage(3)), chunk(usage=Usage(None, 4))]

    calls = [fragment(each, index, f"c{index}", "f") for index, each in enumerate(arguments)]
    fields = {"id": "m", "model": "x", "finish_reason": "stop", "usage": Usage(3, 4)}
    whole = chunk(Reasoning(text, signature=signature), text, *calls, **fields)
    assert in_any_grouping(data, chunks) == sum_chunks(chunks) == whole


def test_cut_off_arguments_stay_visibly_invalid():
    (cut,) = (chunk(fragment('{"a":', 0, "c", "f")) + chunk(fragment('"hel', 0))).tool_calls
    assert (cut.arguments, cut.args) == ('{"a":"hel', None)


@pytest.mark.parametrize(
    ("fragments", "calls"),
    [
        ([fragment("{", 0, "a", "f"), fragment("}", 0, "a", "f")], [("a", "f", "{}")]),
        ([fragment("", 0, None, "get_"), fragment("{}", 0, "a", "time")], [("a", "get_time", "{}")]),
        ([fragment("{}", 0, "a", "f"), fragment("{}", 0, "b", "f")], [("a", "f", "{}"), ("b", "f", "{}")]),
        ([fragment("{", None, "a", "f"), fragment("}", None, "a")], [("a", "f", "{}")]),
        ([fragment("{", None, "a", "f"), fragment("}")], [("a", "f", "{}")]),
        ([fragment("{}", name="f"), fragment("{}", name="f")], [(None, "f", "{}")] * 2),
    ],
    ids=["repeated name", "late id", "one index for all", "id and no index", "neither", "whole legacy calls"],
)
def test_fragments_find_their_call(fragments, calls):
    total = add(map(chunk, fragments))
    assert [(each.id, each.name, each.arguments) for each in total.tool_calls] == calls


def test_a_signature_ends_its_block():
    first, second = Reasoning("a", signature=Signature("1")), Reasoning("b", signature=Signature("2"))
    assert (chunk(first) + chunk(second)).parts == (first, second)


def test_a_citation_keeps_pointing_at_its_words():
    (text,) = (chunk("See ") + chunk(Text("this", (Citation("u", start=0, end=4),)))).parts
    assert text.text[text.citations[0].start : text.citations[0].end] == "this"


def test_unknown_text_is_joined_and_labels_are_not():
    def piece(words):
        return chunk(extras=(Extra("openai", ("audio",), {"id": "a1", "transcript": words}),))

    assert piece("ha") + piece("ha") == piece("haha")


def test_only_chunks_add():
    with pytest.raises(TypeError):
        chunk("a") + user("b")


def test_merging_keeps_two_streams_and_their_neighbours_apart():
    history = [
        user("q"),
        *[chunk("a", id="1"), chunk("b", id="lc_2")],
        *[chunk("c", id="3"), chunk("d", finish_reason="stop"), chunk("", usage=Usage(1))],
        *[chunk("e", name="ann"), chunk("f")],
        chunk("g", name="bob"),
    ]
    merged = merge_chunks(history)
    assert texts(merged) == ["q", "ab", "cd", "ef", "g"]
    assert merged[2] == assistant("cd", id="3", finish_reason="stop", usage=Usage(1))


def test_a_merged_call_is_an_ordinary_call():
    assert merge_chunks([chunk(fragment("{", 0, "c", "f")), chunk(fragment("}", 0))])[0] == assistant(
        call("c")
    )
