"""Prints conversations made with LangChain Python's constructors: a name, a tab, JSON.

Usage: python built.py stored|constructor|flat
"""

import json
import sys

from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)
from shapes import WRITE

TIDE = {"id": "c1", "name": "tide", "args": {"port": "Bodø"}}
CHART = {"type": "image_url", "image_url": {"url": "https://example.com/a.png", "detail": "high"}}
INLINE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo=", "detail": "low"}}
USAGE = {"input_tokens": 9, "output_tokens": 4, "total_tokens": 13, "input_token_details": {"cache_read": 5}}


def fragment(**fields):
    return AIMessageChunk("", tool_call_chunks=[{"index": 0, **fields}])


built = {
    "text": [SystemMessage("Be brief."), HumanMessage('Is 1 < 2 & "so"?\n🌊', name="ida"), AIMessage("Yes.")],
    "parallel-calls": [
        AIMessage("Checking.", tool_calls=[TIDE, {"id": "c2", "name": "wind", "args": {}}]),
        ToolMessage("calm", tool_call_id="c2"),
        ToolMessage("low", tool_call_id="c1"),
    ],
    "broken-arguments": [
        AIMessage("", invalid_tool_calls=[{"id": "c1", "name": "tide", "args": '{"port":', "error": None}])
    ],
    "legacy-call": [
        AIMessage("", additional_kwargs={"function_call": {"name": "wind", "arguments": "{}"}}),
        FunctionMessage("calm", name="wind"),
    ],
    "lc-key-in-arguments": [AIMessage("", tool_calls=[{"id": "c1", "name": "say", "args": {"lc": "en"}}])],
    "images": [HumanMessage([{"type": "text", "text": "Which pier?"}, CHART, INLINE])],
    "custom-role": [ChatMessage("Too long.", role="critic")],
    "failed-result": [
        AIMessage("", tool_calls=[TIDE]),
        ToolMessage("no data", tool_call_id="c1", status="error"),
    ],
    "image-in-result": [AIMessage("", tool_calls=[TIDE]), ToolMessage(["low", CHART], tool_call_id="c1")],
    "metadata": [
        AIMessage(
            "Low.",
            id="a1",
            usage_metadata=USAGE,
            response_metadata={"model_name": "demo", "finish_reason": "stop"},
        ),
        ToolMessage("low", tool_call_id="c1", artifact={"rows": [1.5]}),
    ],
    "summed-chunks": [fragment(id="c1", name="tide", args='{"port": ') + fragment(args='"Bodø"}')],
    "removal": [RemoveMessage(id="h1")],
    "developer": convert_to_messages([{"role": "developer", "content": "Be brief."}]),
}

if hasattr(AIMessage, "content_blocks"):
    from langchain_core.messages import content

    audio = content.create_audio_block(base64="UklGRg==", mime_type="audio/wav")
    video = content.create_video_block(url="https://example.com/a.mp4")
    pdf = content.create_file_block(base64="JVBERi0=", mime_type="application/pdf")
    reasoning = content.create_reasoning_block("Tides first.", signature="c2ln")
    built["audio-and-video"] = [HumanMessage(content_blocks=[audio, video])]
    built["pdf"] = [HumanMessage(content_blocks=[pdf])]
    built["signed-reasoning"] = [AIMessage(content_blocks=[reasoning, content.create_text_block("Low.")])]

for name, history in built.items():
    print(name, json.dumps(WRITE[sys.argv[1]](history)), sep="\t")
