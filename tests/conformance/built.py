"""What the runners' `built` programs construct under each name, stated once in our model."""

from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Audio,
    CustomMessage,
    File,
    Image,
    Reasoning,
    Removal,
    Signature,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
    Video,
)

TIDE = ToolCall("tide", '{"port":"Bodø"}', "c1")
CHART = Image(url="https://example.com/a.png", detail="high")
PNG = {"data": "iVBORw0KGgo=", "mime_type": "image/png"}
WAV = Audio(data="UklGRg==", mime_type="audio/wav")


def user(*parts, **fields):
    return UserMessage(parts, **fields)


def assistant(*parts, **fields):
    return AssistantMessage(parts, **fields)


def result(*parts, **fields):
    return ToolResult(parts, **fields)


BUILT = {
    "text": [
        SystemMessage((Text("Be brief."),)),
        user(Text('Is 1 < 2 & "so"?\n🌊'), name="ida"),
        assistant(Text("Yes.")),
    ],
    "developer": [SystemMessage((Text("Be brief."),), developer=True)],
    "custom-role": [CustomMessage((Text("Too long."),), role="critic")],
    "removal": [Removal(id="h1")],
    "parallel-calls": [
        assistant(Text("Checking."), TIDE, ToolCall("wind", id="c2")),
        result(Text("calm"), call_id="c2"),
        result(Text("low"), call_id="c1"),
    ],
    "broken-arguments": [assistant(ToolCall("tide", '{"port":', "c1"))],
    "lc-key-in-arguments": [assistant(ToolCall("say", '{"lc":"en"}', "c1"))],
    "legacy-call": [assistant(ToolCall("wind")), result(Text("calm"), name="wind")],
    "failed-result": [assistant(TIDE), result(Text("no data"), call_id="c1", is_error=True)],
    "image-in-result": [assistant(TIDE), result(Text("low"), CHART, call_id="c1")],
    "summed-chunks": [AssistantChunk((TIDE,))],
    "images": [user(Text("Which pier?"), CHART, Image(**PNG, detail="low"))],
    "audio-and-video": [user(WAV, Video(url="https://example.com/a.mp4"))],
    "pdf": [user(File(data="JVBERi0=", mime_type="application/pdf"))],
    "generated-image": [assistant(Text("Here."), Image(**PNG))],
    "generated-audio": [assistant(Text("Here."), WAV)],
    "signed-reasoning": [assistant(Reasoning("Tides first.", signature=Signature("c2ln")), Text("Low."))],
    "redacted-reasoning": [
        assistant(Reasoning(redacted=True, signature=Signature("b3BhcXVl")), Text("Low."))
    ],
    "metadata": [
        assistant(Text("Low."), id="a1", usage=Usage(9, 4, 13, 5), model="demo", finish_reason="stop"),
        result(Text("low"), call_id="c1", artifact={"rows": [1.5]}),
    ],
}
