import io
import json

import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import ChatCompletionChunk

import chatcodec
from chatcodec import DecodeError, assistant
from chatcodec.model import ManyConversationsError, Usage
from tests.support.histories import call, texts


def event(delta=None, finish_reason=None, id="chatcmpl-1", **fields):
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    return {
        "id": id,
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "m",
        "choices": choices,
    } | fields


def fragment(index, arguments, id=None, name=None):
    function = {"arguments": arguments} | ({"name": name} if name else {})
    return {
        "tool_calls": [
            {"index": index, "function": function} | ({"id": id, "type": "function"} if id else {})
        ]
    }


STREAM = [
    event({"role": "assistant", "content": "", "refusal": None}, obfuscation="xy"),
    event({"content": "One\u2028"}),
    event({"content": " moment."}),
    event(fragment(0, "", "a", "f")),
    event(fragment(1, '{"n"', "b", "g")),
    event(fragment(0, "{}")),
    event(fragment(1, ":1.10}")),
    event({}, "tool_calls"),
    event(usage={"prompt_tokens": 3, "completion_tokens": 4, "total_tokens": 7}),
]


def as_lines(events):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in events)


def as_events(events, end="\n"):
    lines = [": keep-alive", *(f"data: {json.dumps(each)}" for each in events), "data: [DONE]"]
    return "".join(line + end * 2 for line in lines)


RECORDINGS = {
    "JSON Lines": as_lines(STREAM).encode(),
    "events": as_events(STREAM).encode(),
    "events saved on Windows": as_events(STREAM, "\r\n").encode("utf-8-sig"),
    "events saved by PowerShell": as_events(STREAM, "\r\n").encode("utf-16"),
    "array": json.dumps(STREAM, indent=2).encode(),
    "Azure": as_lines(
        [{"id": "", "object": "", "choices": [], "prompt_filter_results": []}, *STREAM]
    ).encode(),
}


@pytest.mark.parametrize("recording", RECORDINGS.values(), ids=RECORDINGS)
def test_a_recorded_stream_reads_as_one_message(recording):
    (from_file,) = chatcodec.iter_decode(io.BytesIO(recording))
    for (message,) in (chatcodec.decode(recording), from_file):
        expected = assistant("One\u2028 moment.", call("a"), call("b", "g", '{"n":1.10}'))
        assert chatcodec.differences([message], [expected], content_only=True) == []
        assert (message.model, message.finish_reason, message.usage) == ("m", "tool_calls", Usage(3, 4, 7))


def test_the_openai_sdk_puts_the_same_message_together():
    state = ChatCompletionStreamState()
    for each in STREAM:
        state.handle_chunk(ChatCompletionChunk.model_validate(each))
    theirs = state.get_final_completion().choices[0].message
    (ours,) = chatcodec.decode(STREAM)
    assert ours.text == theirs.content
    assert [(each.id, each.name, each.arguments) for each in ours.tool_calls] == [
        (each.id, each.function.name, each.function.arguments) for each in theirs.tool_calls
    ]


def test_an_interrupted_stream_leaves_invalid_arguments():
    findings = chatcodec.check(chatcodec.decode(as_lines(STREAM[:6])), "openai@finetune")
    assert [(finding.code, finding.part) for finding in findings] == [("invalid-arguments", 2)]


def test_vendor_reasoning_and_custom_calls_are_joined():
    deltas = [
        {"role": "assistant", "reasoning_content": "Let me"},
        {"role": "assistant", "reasoning_content": " see"},
        {"tool_calls": [{"index": 0, "id": "a", "type": "custom", "custom": {"name": "sh", "input": "l"}}]},
        {"tool_calls": [{"index": 0, "type": None, "custom": {"input": "s"}}]},
    ]
    reasoning, custom = chatcodec.decode(as_events(map(event, deltas)))[0].parts
    assert (reasoning.text, custom.custom, custom.arguments) == ("Let me see", True, "ls")


@pytest.mark.parametrize("save", [as_lines, as_events])
def test_two_streams_in_one_file_are_never_fused(save):
    recording = "".join(save([event({"role": "assistant", "content": id}, id=id)]) for id in "ab")
    assert [texts(each) for each in chatcodec.iter_decode(io.StringIO(recording))] == [["a"], ["b"]]
    with pytest.raises(ManyConversationsError):
        chatcodec.decode(recording)


@pytest.mark.parametrize(
    ("last_line", "reason"),
    [
        ('{"id": "chatcmpl-1", "choi', "not valid JSON"),
        ('{"error": {"message": "overloaded"}}', "reports an error"),
        ('{"type": "message_start"}', "not a chat.completion.chunk"),
        ('{"choices": [{"delta": 1}]}', "not a chat.completion.chunk"),
    ],
)
def test_a_damaged_recording_is_refused_at_its_line(last_line, reason):
    with pytest.raises(DecodeError, match=reason) as raised:
        chatcodec.decode(as_lines(STREAM[:2]) + last_line)
    assert raised.value.line == 3
