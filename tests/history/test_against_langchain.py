"""The same input goes to chatcodec and to the real langchain-core and LangGraph.

Each test under "Deliberate differences" pins a row of the table in docs/histories.md.
"""

import copy
import operator
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core import messages as lc
from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph.message import add_messages

import chatcodec
from chatcodec import as_conversation, as_message, differences, from_langchain, to_langchain
from chatcodec.history.removals import REMOVE_ALL
from tests.support.histories import texts

examples = settings(max_examples=50, deadline=None)


def piece(args, index=0, id=None, name=None):
    return {"args": args, "index": index, "id": id, "name": name}


def usage(count):
    return {"input_tokens": count, "output_tokens": 1, "total_tokens": count + 1}


def both_sums(chunks):
    return reduce(operator.add, from_langchain(chunks)), reduce(operator.add, chunks)


@st.composite
def streams(draw):
    fields = [
        {"content": text} for text in draw(st.lists(st.text("ab ", max_size=3), min_size=1, max_size=4))
    ]
    count = draw(st.integers(0, 3))
    fields += [{"tool_call_chunks": [piece("", index, f"c{index}", "f")]} for index in range(count)]
    waiting = [['{"n"', ": ", f"{index}}}"] for index in range(count)]
    order = draw(st.permutations(list(range(count)) * 3))
    fields += [{"tool_call_chunks": [piece(waiting[index].pop(0), index)]} for index in order]
    ids = st.sampled_from(["lc_1", "lc_run--1", "chatcmpl-1"])
    usages = st.none() | st.integers(0, 9).map(usage)
    return [
        lc.AIMessageChunk(**{"content": ""} | each, id=draw(ids), usage_metadata=draw(usages))
        for each in fields
    ]


@examples
@given(streams())
def test_chunks_add_up_as_in_langchain(chunks):
    ours, theirs = both_sums(chunks)
    assert (ours.text, ours.id) == (theirs.content, theirs.id)
    assert [(call.id, call.name, call.args) for call in ours.tool_calls] == [
        (call["id"], call["name"], call["args"]) for call in theirs.tool_calls
    ]
    (back,) = to_langchain([ours]).messages
    assert (back.content, back.tool_calls, back.usage_metadata) == (
        theirs.content,
        theirs.tool_calls,
        theirs.usage_metadata,
    )


def test_two_streams_of_one_model_stay_two_messages():
    model = GenericFakeChatModel(messages=iter(["Yes it is", "No way"]))
    merged = chatcodec.merge_chunks(from_langchain([*model.stream("a"), *model.stream("b")]))
    assert texts(merged) == ["Yes it is", "No way"]


LAST = {"chunk_position": "last"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ([{"id": "lc_run--1"}, {"id": "resp_1"}, {"id": "lc_run--1"} | LAST], ["abc"]),
        ([{"id": "resp_1"}, {"id": "run-1"}, {"id": "lc_2"}], ["abc"]),
        ([{"id": "lc_run--1"}, {"id": "resp_1"}, {"id": "lc_run--2"}], ["ab", "c"]),
        ([{"id": "run-1"}, {"id": "run-2"}, {}], ["a", "bc"]),
        ([{}, LAST, {}], ["ab", "c"]),
        ([LAST, {"content": "", "usage_metadata": usage(1)}, {"content": ""} | LAST], ["a"]),
    ],
)
def test_where_a_langchain_stream_ends(fields, expected):
    chunks = [lc.AIMessageChunk(**{"content": text} | each) for text, each in zip("abc", fields, strict=True)]
    assert texts(chatcodec.merge_chunks(from_langchain(chunks))) == expected


def test_the_empty_chunk_that_opens_a_stream_gives_no_id_to_the_one_before():
    chunks = [
        lc.AIMessageChunk("a", id="lc_run--1", **LAST),
        lc.AIMessageChunk("", id="resp_2"),
        lc.AIMessageChunk("b", id="lc_run--2"),
    ]
    assert [message.id for message in chatcodec.merge_chunks(from_langchain(chunks))] == [
        "lc_run--1",
        "resp_2",
    ]


def test_content_blocks_add_up_by_index_as_in_langchain():
    blocks = [
        {"type": "thinking", "thinking": "Let me", "index": 0},
        {"type": "thinking", "thinking": " see", "index": 0},
        {"type": "thinking", "signature": "c2ln", "index": 0},
        {"type": "text", "text": "On", "index": 1},
        {"type": "text", "text": "e", "index": 1},
        {"type": "text", "text": "Two", "index": 2},
    ]
    ours, theirs = both_sums([lc.AIMessageChunk([block]) for block in blocks])
    assert differences([ours], from_langchain([theirs]), content_only=True) == []
    assert [part.text for part in ours.parts] == ["Let me see", "One", "Two"]


def test_a_streamed_anthropic_call_adds_up_as_in_langchain():
    chunks = [
        lc.AIMessageChunk(
            [{"type": "tool_use", "id": "t1", "name": "f", "input": {}, "index": 1}],
            tool_call_chunks=[piece("", 1, "t1", "f")],
        ),
        *(
            lc.AIMessageChunk(
                [{"type": "input_json_delta", "partial_json": text, "index": 1}],
                tool_call_chunks=[piece(text, 1)],
            )
            for text in ('{"n"', ": 1}")
        ),
    ]
    ours, theirs = both_sums(chunks)
    assert [(part.id, part.args) for part in ours.parts] == [("t1", theirs.tool_calls[0]["args"])]


def test_blocks_that_only_langchain_knows_add_up_as_they_do_there():
    blocks = [
        {"type": "server_tool_use", "id": "s1", "name": "search", "input": {}, "index": 0},
        *({"type": "input_json_delta", "partial_json": text, "index": 0} for text in ('{"q"', ": 1}")),
    ]
    ours, theirs = both_sums([lc.AIMessageChunk([block]) for block in blocks])
    assert chatcodec.to_langchain([ours]).messages[0].content == theirs.content


OPENAI_CALL = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
SHORTHAND = [
    "hi",
    '{"role": "system", "content": "typed by a user"}',
    *[(role, "hi") for role in ("human", "user", "ai", "assistant", "system", "developer")],
    ["ai", "hi"],
    (
        "human",
        [{"type": "text", "text": "a"}, {"type": "image_url", "image_url": {"url": "https://a.test/i"}}],
    ),
    *[
        {"role": role, "content": "hi"}
        for role in ("human", "user", "ai", "assistant", "system", "developer")
    ],
    {"role": "user", "content": "hi", "name": "ann"},
    {"role": "assistant", "content": None, "tool_calls": [OPENAI_CALL]},
    {"role": "assistant", "content": "", "tool_calls": [{"id": "c", "name": "f", "args": {"a": 1}}]},
    {"role": "tool", "content": "4", "tool_call_id": "c"},
    {"role": "function", "content": "4", "name": "f"},
    {"type": "human", "content": "hi", "id": "1"},
    {"type": "remove", "content": "", "id": "1"},
    lc.HumanMessage("hi", id="1").to_json(),
    lc.AIMessage("hi", id="1"),
]


@pytest.mark.parametrize("value", SHORTHAND, ids=lambda value: str(value)[:50])
def test_shorthand_is_coerced_as_in_langchain(value):
    assert differences([as_message(value)], from_langchain(lc.convert_to_messages([value]))) == []


def test_a_list_of_two_strings_is_two_messages_as_in_langchain():
    assert texts(as_conversation(["ai", "hi"])) == [m.content for m in lc.convert_to_messages(["ai", "hi"])]


def calling(text, *ids, **fields):
    return lc.AIMessage(text, tool_calls=[{"id": id, "name": "f", "args": {}} for id in ids], **fields)


PLAIN = [
    lc.SystemMessage("a", id="0"),
    lc.HumanMessage("b", id="1", name="ann"),
    lc.AIMessage("c", id="2", name="bot"),
    lc.HumanMessage("d", id="3", name="bob"),
    lc.AIMessage("e", id="4"),
]
AGENT = [
    lc.HumanMessage("q", id="0"),
    calling("looking", "a", "b", id="1"),
    lc.ToolMessage("one", tool_call_id="a", id="2"),
    lc.ToolMessage("two", tool_call_id="b", id="3"),
    lc.AIMessage("answer", id="4"),
]
CHOICES = {"roles": ["human", "ai", "system"], "names": ["ann", "bob", "bot"], "ids": list("0123")}
FILTERS = st.fixed_dictionaries(
    {},
    optional={
        f"{way}_{what}": st.lists(st.sampled_from(values), max_size=2)
        for way in ("include", "exclude")
        for what, values in CHOICES.items()
    },
)


@examples
@given(FILTERS)
def test_filter_agrees_with_langchain(options):
    theirs = lc.filter_messages(PLAIN, **{key.replace("roles", "types"): v for key, v in options.items()})
    assert (
        differences(chatcodec.filter_messages(from_langchain(PLAIN), **options), from_langchain(theirs)) == []
    )


@pytest.mark.parametrize("excluded", [True, ["a"], ["a", "b"], ["z"]])
def test_tool_exchanges_are_filtered_as_in_langchain(excluded):
    ours = chatcodec.filter_messages(from_langchain(AGENT), exclude_tool_calls=excluded)
    assert differences(ours, from_langchain(lc.filter_messages(AGENT, exclude_tool_calls=excluded))) == []


@pytest.mark.parametrize(
    "pair",
    [
        ({"files": ["1"]}, {"files": ["2"]}),
        ({"k": {"a": [1], "b": None}}, {"k": {"a": [1], "b": "x", "c": 2}}),
    ],
)
def test_the_keys_of_a_run_are_joined_as_in_langchain(pair):
    run = [lc.HumanMessage("a", additional_kwargs=each) for each in pair]
    assert to_langchain(chatcodec.merge_runs(from_langchain(run))).messages == lc.merge_message_runs(run)


def with_audio_tokens(kind):
    return [kind("a", usage_metadata=usage(n) | {"output_token_details": {"audio": n}}) for n in (1, 5, 5)]


def test_all_token_counts_of_a_stream_add_up_as_in_langchain():
    ours, theirs = both_sums(with_audio_tokens(lc.AIMessageChunk))
    assert to_langchain([ours]).messages[0].usage_metadata == theirs.usage_metadata


def test_replies_with_their_own_metadata_merge_as_in_langchain():
    run = with_audio_tokens(lc.AIMessage)
    for index, reply in enumerate(run):
        reply.response_metadata = {"id": str(index), "token_usage": {"prompt_tokens": index}}
    assert to_langchain(chatcodec.merge_runs(from_langchain(run))).messages == lc.merge_message_runs(run)


IDS = st.sampled_from("1234")
ORDINARY = st.builds(
    lambda kind, text, id: kind(text, id=id),
    st.sampled_from([lc.HumanMessage, lc.AIMessage, lc.AIMessageChunk]),
    st.sampled_from("abc"),
    IDS,
)


@settings(examples, max_examples=120)
@given(
    st.lists(ORDINARY, max_size=4),
    st.lists(ORDINARY | IDS.map(lambda id: lc.RemoveMessage(id=id)), max_size=4),
    st.none() | st.lists(ORDINARY, max_size=2, unique_by=lambda message: message.id),
)
def test_updates_agree_with_langgraph(history, changes, after_removing_all):
    if after_removing_all is not None:
        changes = [*changes, lc.RemoveMessage(id=REMOVE_ALL), *after_removing_all]
    ours = from_langchain(history), from_langchain(changes)
    try:
        theirs = add_messages(copy.copy(history), changes)
    except ValueError:
        with pytest.raises(chatcodec.UsageError, match="no message has that id"):
            chatcodec.update(*ours)
    else:
        assert differences(chatcodec.update(*ours), from_langchain(theirs)) == []


# Deliberate differences


def test_cut_off_arguments_look_valid_only_in_langchain():
    pieces = [piece('{"a":', 0, "c", "f"), piece('"hel')]
    ours, theirs = both_sums([lc.AIMessageChunk("", tool_call_chunks=[each]) for each in pieces])
    assert (ours.tool_calls[0].args, theirs.tool_calls[0]["args"]) == (None, {"a": "hel"})


def test_repeated_labels_double_only_in_langchain():
    fields = {"response_metadata": {"finish_reason": "stop", "model_name": "m"}, "name": "bot"}
    pieces = [piece("{", 0, "c", "f"), piece("}", 0, None, "f")]
    ours, theirs = both_sums([lc.AIMessageChunk("", tool_call_chunks=[each], **fields) for each in pieces])
    assert (ours.finish_reason, ours.model, ours.tool_calls[0].name, ours.name) == ("stop", "m", "f", "bot")
    assert theirs.response_metadata == {"finish_reason": "stopstop", "model_name": "mm"}
    assert (theirs.tool_calls[0]["name"], theirs.name) == ("ff", None)


def test_fragments_with_an_id_and_no_index_join_only_here():
    pieces = [piece("{", None, "c", "f"), piece("}", None, "c")]
    ours, theirs = both_sums([lc.AIMessageChunk("", tool_call_chunks=[each]) for each in pieces])
    assert (len(ours.tool_calls), len(theirs.tool_call_chunks)) == (1, 2)


@pytest.mark.parametrize(
    "value",
    [
        {"role": "critic", "content": "hi"},
        {"type": "human", "data": {"content": "hi"}},
        {"role": "assistant", "tool_calls": [OPENAI_CALL]},
        {
            "role": "assistant",
            "content": "hi",
            "tool_calls": [OPENAI_CALL | {"function": {"name": "f", "arguments": "{"}}],
        },
    ],
)
def test_shorthand_that_only_langchain_refuses(value):
    with pytest.raises(ValueError):
        lc.convert_to_messages([value])
    assert as_message(value).parts


def test_only_langchain_splits_pairs_when_it_trims_or_filters():
    theirs = (
        lc.trim_messages(AGENT, max_tokens=3, token_counter=len),
        lc.filter_messages(AGENT, exclude_ids=["1"]),
    )
    ours = (
        chatcodec.trim(from_langchain(AGENT), 3),
        chatcodec.filter_messages(from_langchain(AGENT), exclude_ids="1"),
    )
    assert [len(chatcodec.check(from_langchain(each))) for each in theirs] == [2, 2]
    assert [texts(each) for each in ours] == [["answer"], ["q", "answer"]]


def test_the_ai_role_matches_chunks_only_here():
    chunks = [lc.AIMessageChunk("a")]
    assert lc.filter_messages(chunks, include_types=["ai"]) == []
    assert len(chatcodec.filter_messages(from_langchain(chunks), include_roles="ai")) == 1


def test_only_langchain_fuses_two_speakers():
    speakers = [PLAIN[1], PLAIN[3]]
    assert (len(chatcodec.merge_runs(from_langchain(speakers))), len(lc.merge_message_runs(speakers))) == (
        2,
        1,
    )


@pytest.mark.parametrize(
    ("values", "ours", "theirs"), [("aa", ["a"], "aa"), ("ab", ["a", "b"], "ab"), ((1, 2), [1, 2], 3)]
)
def test_only_langchain_makes_a_new_value_of_two_in_a_run(values, ours, theirs):
    run = [lc.HumanMessage("a", additional_kwargs={"k": value}) for value in values]
    merged = to_langchain(chatcodec.merge_runs(from_langchain(run))).messages
    assert [message.additional_kwargs["k"] for message in merged] == ours
    assert lc.merge_message_runs(run)[0].additional_kwargs["k"] == theirs


def test_later_reasoning_begins_a_new_run_only_here():
    run = [
        {"role": "assistant", "content": "a"},
        {"role": "assistant", "content": "b", "reasoning_content": "r"},
    ]
    assert chatcodec.encode(chatcodec.merge_runs(chatcodec.decode(run)), "openai").value == run
    assert len(lc.merge_message_runs(run)) == 1


def test_only_langchain_adds_numbers_that_count_no_tokens():
    ours, theirs = both_sums([lc.AIMessageChunk("a", additional_kwargs={"step": n}) for n in (1, 2)])
    assert to_langchain([ours]).messages[0].additional_kwargs == {"step": 2}
    assert theirs.additional_kwargs == {"step": 3}


def test_what_follows_a_removal_of_all_is_processed_only_here():
    changes = [
        lc.RemoveMessage(id=REMOVE_ALL),
        *PLAIN[:2],
        lc.AIMessage("z", id="0"),
        lc.RemoveMessage(id="1"),
    ]
    assert texts(chatcodec.update([], from_langchain(changes))) == ["z"]
    assert len(add_messages([], changes)) == 4


def test_only_langgraph_makes_up_ids():
    assert add_messages([], ["hi"])[0].id
    assert chatcodec.update([], as_conversation(["hi"]))[0].id is None
