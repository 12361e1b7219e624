"""A recorded Chat Completions stream, put together as the response that would have come without streaming.

The result is ordinary `openai` input, so vendor fields are read by that dialect and nowhere else.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from chatcodec.model import DecodeError, ManyConversationsError, jsontext
from chatcodec.model.chunks import sum_json

Chunk = dict[str, Any]

_EVENT_LINE = re.compile(r"\ufeff?\s*(data|event|id|retry|):")
_DONE = "[DONE]"


def is_chunk(value: Any) -> bool:
    if type(value) is not dict or type(choices := value.get("choices")) is not list:
        return False
    if value.get("object") == "chat.completion.chunk":
        return True
    if not choices:
        # Azure opens a stream with an empty `object` and the verdict of its content filter.
        return "prompt_filter_results" in value
    # Perplexity puts an empty `delta` beside the message of a whole response.
    whole = value.get("object") == "chat.completion"
    return type(choices[0]) is dict and "delta" in choices[0] and not (whole and "message" in choices[0])


def starts_stream(line: str) -> bool:
    """Whether the first line that is not blank is a server-sent event or a chunk."""
    return bool(_EVENT_LINE.match(line)) or ('"choices"' in line and is_chunk(jsontext.parse_object(line)))


def responses(lines: Iterable[str]) -> Iterator[tuple[int, Chunk]]:
    """Each response of a recording in JSON Lines or server-sent events, with the line that it starts on."""
    return _responses(_events(lines))


def only_response(recording: str | list[Any]) -> Chunk:
    """The one response in a recording's text, or in a list of its chunks."""
    events = (
        _events(re.split(r"\r\n?|\n", recording)) if isinstance(recording, str) else enumerate(recording, 1)
    )
    found = [response for _, response in _responses(events)]
    if len(found) > 1:
        raise ManyConversationsError(f"the recording holds {len(found)} streams", remedy="use iter_decode")
    if not found:
        raise DecodeError("the recording holds no chunk", remedy="record the stream again")
    return found[0]


def _events(lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if field := _EVENT_LINE.match(line):
            line = line[field.end() :] if field[1] == "data" else ""
        if line := line.strip():
            try:
                yield number, _DONE if line == _DONE else jsontext.loads(line)
            except DecodeError as error:
                error.line = number
                raise


def _responses(events: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Chunk]]:
    chunks: list[Chunk] = []
    finished: set[int] = set()
    start, id = 0, None
    for line, event in events:
        if event != _DONE:
            _validate(event, line)
        if chunks and (event == _DONE or _begins_anew(event, id, finished)):
            yield start, _response(chunks)
            chunks, finished = [], set()
        if event != _DONE:
            start, id = (start, id or event.get("id")) if chunks else (line, event.get("id"))
            chunks.append(event)
            finished.update(c.get("index") or 0 for c in event["choices"] if c.get("finish_reason"))
    if chunks:
        yield start, _response(chunks)


def _validate(event: Any, line: int) -> None:
    if type(event) is dict and event.get("error"):
        raise DecodeError(
            "the stream reports an error", remedy="delete this line to read the rest", line=line
        )
    choices = event.get("choices") if type(event) is dict else None
    if type(choices) is not list or not all(map(_is_choice, choices)):
        remedy = "only OpenAI Chat Completions streams can be read"
        raise DecodeError("not a chat.completion.chunk", remedy=remedy, line=line)
    # Refuses a value that is nested too deep to sum.
    jsontext.copy(event)


def _is_choice(choice: Any) -> bool:
    return (
        type(choice) is dict
        and ("delta" in choice or "message" not in choice)
        and type(choice.get("index") or 0) is int
        and type(choice.get("delta") or {}) is dict
    )


def _begins_anew(chunk: Chunk, id: Any, finished: set[int]) -> bool:
    """JSON Lines has no mark between streams, and some servers change the id with every chunk."""
    new_id = bool(id) and chunk.get("id") not in (id, None, "")
    for choice in chunk["choices"]:
        delta = choice.get("delta") or {}
        after_end = (choice.get("index") or 0) in finished
        opens, says_more = delta.get("role"), delta.get("content") or delta.get("tool_calls")
        if (new_id and (opens or after_end)) or (after_end and says_more and not id):
            return True
    return False


def _latest(objects: Iterable[Chunk]) -> Chunk:
    """Outside the deltas, each chunk gives whole values: usage, for one, is a running total."""
    latest: Chunk = {}
    for item in objects:
        latest.update({key: value for key, value in item.items() if value or key not in latest})
    return latest


def _response(chunks: list[Chunk]) -> Chunk:
    by_index: dict[int, list[Chunk]] = {}
    for chunk in chunks:
        for choice in chunk["choices"]:
            by_index.setdefault(choice.get("index") or 0, []).append(choice)
    response = _latest(chunks)
    # Padding that hides the length of each token on the wire.
    response.pop("obfuscation", None)
    choices = [_choice(by_index[index]) for index in sorted(by_index)]
    return response | {"object": "chat.completion", "choices": choices}


def _choice(pieces: list[Chunk]) -> Chunk:
    choice = _latest(pieces)
    choice.pop("delta", None)
    if choice.get("logprobs"):
        choice["logprobs"] = sum_json([piece.get("logprobs") for piece in pieces])
    message = sum_json([{"role": "assistant", "content": None}, *(piece.get("delta") for piece in pieces)])
    if type(calls := message.get("tool_calls")) is list:
        # Summed once more for the server that sends all the fragments in one delta.
        message["tool_calls"] = list(map(_call, sum_json([[], calls], ("tool_calls",))))
    return choice | {"message": message}


def _call(call: Any) -> Any:
    if type(call) is not dict:
        return call
    kind, text = ("custom", "input") if call.get("custom") else ("function", "arguments")
    whole = {key: value for key, value in call.items() if key != "index" and value is not None}
    if type(body := whole.get(kind)) is dict and body.get(text) is None:
        whole[kind] = body | {text: ""}
    return whole | {"type": whole.get("type") or kind}
