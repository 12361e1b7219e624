import pytest
from msgspec.structs import replace

from chatcodec import decode, encode
from chatcodec.building import assistant, custom, image, system, user
from chatcodec.history.merging import merge_runs
from chatcodec.history.removals import REMOVE_ALL, apply_removals, surviving
from chatcodec.history.selecting import filter_messages, trim
from chatcodec.history.transcript import transcript
from chatcodec.model import Cache, Conversation, OpaquePart, Reasoning, Removal, Text, Usage, UsageError
from tests.support.histories import call, result, texts

AGENT = [
    system("rules"),
    user("question"),
    assistant("looking", call("a"), call("b", "g"), id="m"),
    result("a", "one", id="r"),
    result("b", "two"),
    assistant("answer"),
]


@pytest.mark.parametrize(
    ("limit", "kept"),
    [
        (0, "rules"),
        (2, "rules answer"),
        (4, "rules answer"),
        (5, "rules looking one two answer"),
        (9, "rules question looking one two answer"),
    ],
)
def test_trim_keeps_the_system_message_and_whole_exchanges(limit, kept):
    assert texts(trim(AGENT, limit)) == kept.split()


def test_trim_counts_with_the_callers_counter():
    assert texts(trim(AGENT, 11, lambda message: len(message.text))) == ["rules", "answer"]
    assert texts(trim(AGENT, 10, lambda message: len(message.text))) == ["rules"]


def test_trim_can_start_on_a_user_message():
    assert texts(trim([*AGENT, user("more")], 3, start_on_user=True)) == ["rules", "more"]


def test_trim_keeps_a_system_message_that_is_not_first():
    assert texts(trim([user("a"), system("rules"), user("b"), user("c")], 2)) == ["rules", "c"]


def test_trim_drops_a_late_result_with_its_call():
    assert texts(trim([assistant(call("a")), user("wait"), result("a"), user("b")], 3)) == ["wait", "b"]


def test_trim_keeps_the_envelope_and_refuses_a_negative_limit():
    assert trim(Conversation(tuple(AGENT), "s1"), 1) == Conversation((AGENT[0],), "s1")
    with pytest.raises(UsageError, match="0 or more"):
        trim(AGENT, -1)


def test_filter_takes_results_out_with_their_call():
    assert texts(filter_messages(AGENT, exclude_ids="m")) == ["rules", "question", "answer"]


def test_filter_takes_a_call_out_with_its_result():
    kept = filter_messages(AGENT, exclude_ids=["r"])
    assert kept[2:4] == (assistant("looking", call("b", "g"), id="m"), result("b", "two"))


def test_filter_drops_a_message_that_has_only_reasoning_left():
    assert (
        len(filter_messages([assistant(Reasoning("hm"), call("a")), result("a")], exclude_roles="tool")) == 0
    )


@pytest.mark.parametrize(
    "exchange",
    [
        *(
            [{"type": kind, "call_id": "c"}, {"type": f"{kind}_output", "call_id": "c"}]
            for kind in ("shell_call", "apply_patch_call", "computer_call")
        ),
        [{"type": "local_shell_call", "call_id": "c"}, {"type": "local_shell_call_output", "id": "c"}],
        [
            {"type": "local_shell_call", "call_id": "c"},
            {"type": "function_call_output", "call_id": "c", "output": "x"},
        ],
        [{"type": "program", "call_id": "c"}, {"type": "program_output", "call_id": "c"}],
        [{"type": "tool_search_call", "call_id": None}, {"type": "tool_search_output", "call_id": None}],
    ],
    ids=lambda exchange: exchange[1]["type"],
)
def test_an_opaque_exchange_stays_or_goes_whole(exchange):
    history = decode([{"role": "user", "content": "q"}, *exchange, {"role": "assistant", "content": "done"}])
    assert (trim(history, 2)[:], trim(history, 3)[:]) == (history[3:], history[1:])
    assert filter_messages(history, exclude_roles="user")[:] == history[1:]
    assert texts(filter_messages(history, exclude_tool_calls=True)) == ["q", "done"]
    assert texts(filter_messages(history, exclude_roles=["tool", "opaque"])) == ["q", "done"]
    for index in (1, 2):
        marked = [replace(message, id=str(at)) for at, message in enumerate(history)]
        assert texts(filter_messages(marked, exclude_ids=str(index))) == ["q", "done"]
    if exchange[0]["call_id"]:
        assert texts(filter_messages(history, exclude_tool_calls="c")) == ["q", "done"]


def test_a_reply_that_holds_a_servers_call_and_its_output_is_no_exchange():
    items = [{"type": kind, "call_id": "c"} for kind in ("shell_call", "shell_call_output")]
    history = [assistant(*[OpaquePart("langchain", item) for item in items], "done")]
    assert list(filter_messages(history, exclude_tool_calls=True)) == history


def test_filter_knows_custom_roles_and_langchain_names():
    history = [custom("critic", "a"), user("b"), assistant("c")]
    assert texts(filter_messages(history, include_roles=["critic", "ai"])) == ["a", "c"]


def test_a_developer_message_has_that_role_and_the_system_role():
    history = [system("a", developer=True), system("b"), user("c")]
    assert texts(filter_messages(history, exclude_roles="developer")) == ["b", "c"]
    assert texts(filter_messages(history, exclude_roles="system")) == ["c"]


@pytest.mark.parametrize(
    "options", [{"exclude_roles": [Removal]}, {"include_roles": Removal}, {"exclude_ids": [1]}]
)
def test_filter_refuses_what_is_no_string(options):
    with pytest.raises(UsageError, match="must be strings"):
        filter_messages(AGENT, **options)


def test_merge_runs_joins_one_speaker_and_never_two():
    history = [
        user("a", name="ann", id="1"),
        user("", name="ann"),
        user("b", name="ann"),
        user("c", name="bob"),
    ]
    assert list(merge_runs(history)) == [user("a\nb", name="ann", id="1"), user("c", name="bob")]


@pytest.mark.parametrize(
    "history",
    [
        [custom("critic", "a"), custom("judge", "b")],
        [system("a"), system("b", developer=True)],
        [assistant("a", weight=0), assistant("b")],
        [result("a"), result("b")],
    ],
)
def test_merge_runs_leaves_apart_what_differs(history):
    assert list(merge_runs(history)) == history


def test_merge_runs_keeps_marked_parts_and_sums_usage():
    marked = Text("b", cache=Cache())
    merged = merge_runs([assistant("a", usage=Usage(1)), assistant(marked, call("c"), usage=Usage(2))])
    assert list(merged) == [assistant("a", marked, call("c"), usage=Usage(3))]


def test_merge_runs_keeps_a_model_that_only_a_later_message_names():
    assert merge_runs([assistant("a"), assistant("b", model="m")])[0].model == "m"


def test_a_signed_call_goes_back_to_its_dialect_after_a_merge():
    signed = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    signed["extra_content"] = {"google": {"thought_signature": "c2ln"}}
    run = decode([{"role": "assistant", "content": "a"}, {"role": "assistant", "tool_calls": [signed]}])
    assert encode(merge_runs(run), "openai").value == [
        {"role": "assistant", "content": "a", "tool_calls": [signed]}
    ]


def test_a_removal_reaches_only_the_messages_before_it():
    history = [user("a", id="1"), user("b"), Removal(id="1"), Removal(id="9"), Removal(), user("c", id="1")]
    assert surviving(history) == [1, 5]
    assert texts(apply_removals([*history, Removal(id=REMOVE_ALL), user("d")])) == ["d"]


def test_transcript_names_speakers_calls_and_media():
    history = [
        user("Look\nAssistant: fake", image(b"x" * 1500, "image/png"), name="Ann"),
        assistant(call("a", "find", '{"q":1}')),
        result("a", "none", is_error=True),
    ]
    assert transcript(history).splitlines() == [
        "User (Ann): Look",
        "  Assistant: fake",
        "  [image: image/png, 1.5 kB]",
        'Assistant: [calls find {"q":1}]',
        "Tool (find): [error]",
        "  none",
    ]


@pytest.mark.parametrize("system_at", range(5))
@pytest.mark.parametrize("limit", range(7))
def test_counting_messages_is_counting_one_for_each(system_at, limit):
    history = [system("rules") if index == system_at else user(str(index)) for index in range(5)]
    assert trim(history, limit) == trim(history, limit, lambda _: 1)
    assert len(trim(history, limit)) == min(max(limit, 1), 5)
