"""A small conversation for each thing that a dialect may or may not hold."""

from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Audio,
    Cache,
    Citation,
    Conversation,
    CustomMessage,
    File,
    Image,
    Reasoning,
    Refusal,
    Removal,
    Signature,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
    Video,
)

TEXT = Text("a")
QUESTION = UserMessage((TEXT,))
ANSWER = AssistantMessage((TEXT,))
CALL = ToolCall("f", id="c1")
IMAGE = Image(data="AAAA", mime_type="image/png")


def chat(*messages, **envelope):
    return Conversation(messages, **envelope)


def asks(*parts, **fields):
    return chat(UserMessage(parts, **fields))


def answers(*parts, **fields):
    return chat(QUESTION, AssistantMessage(parts, **fields))


def returns(*parts, **fields):
    return chat(*answers(CALL), ToolResult(parts, call_id="c1", **fields))


def thinks(provider, **fields):
    return answers(Reasoning(signature=Signature("c2ln", provider), **fields), TEXT)


FEATURES = {
    "System message": chat(SystemMessage((TEXT,)), QUESTION),
    "System message mid-history": chat(QUESTION, ANSWER, SystemMessage((TEXT,)), QUESTION),
    "Developer role": chat(SystemMessage((TEXT,), developer=True), QUESTION),
    "Custom role": chat(CustomMessage((TEXT,), role="critic")),
    "Two named users": chat(UserMessage((TEXT,), name="ida"), ANSWER, UserMessage((TEXT,), name="jon")),
    "Two named assistants": chat(*answers(TEXT, name="pilot"), *answers(TEXT, name="mate")),
    "Blank user text": asks(Text(" ")),
    "Several assistant text parts": answers(TEXT, TEXT),
    "Image, inline": asks(IMAGE),
    "Image by URL": asks(Image(url="https://example.com/a.png")),
    "Image detail": asks(Image(data="AAAA", mime_type="image/png", detail="high")),
    "Image from the assistant": answers(TEXT, IMAGE),
    "Audio, inline": asks(Audio(data="AAAA", mime_type="audio/wav")),
    "Video, inline": asks(Video(data="AAAA", mime_type="video/mp4")),
    "PDF, inline": asks(File(data="AAAA", mime_type="application/pdf")),
    "File name": asks(File(data="AAAA", mime_type="application/pdf", name="a.pdf")),
    "Tool call and result": returns(TEXT),
    "Parallel calls": answers(CALL, ToolCall("g", id="c2")),
    "Text after a call": answers(CALL, TEXT),
    "Arguments that do not parse": answers(ToolCall("f", '{"a":', "c1")),
    "Free-text call": answers(ToolCall("f", "a", "c1", custom=True)),
    "Empty result": returns(),
    "Image in a result": returns(TEXT, IMAGE),
    "Error flag on a result": returns(TEXT, is_error=True),
    "Artifact on a result": returns(TEXT, artifact={"rows": 1}),
    "Reasoning text": answers(Reasoning("a"), TEXT),
    "Reasoning signed by Anthropic": thinks("anthropic", text="a"),
    "Redacted reasoning": thinks("anthropic", redacted=True),
    "Call signed by Gemini": answers(ToolCall("f", id="c1", signature=Signature("c2ln", "google"))),
    "Refusal": answers(Refusal("a")),
    "Citation": answers(Text("a", (Citation(url="https://example.com", title="t", start=0, end=1),))),
    "Cache mark": asks(Text("a", cache=Cache())),
    "Message id": answers(TEXT, id="msg_1"),
    "Token usage": answers(TEXT, usage=Usage(2, 1, 3)),
    "Training weight": answers(TEXT, weight=0),
    "Stream chunk": chat(QUESTION, AssistantChunk((TEXT,))),
    "Pending removal": chat(QUESTION, Removal(id="h1")),
    "Tool definitions": chat(QUESTION, tools=(Tool("f", "a", {"type": "object"}),)),
}
