"""The kinds of input, each as OpenAI messages and as langchain-core stores the same."""

import json
import random
import uuid
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import inputs
from benchmarks.inputs import Chat
from benchmarks.report import Run
from benchmarks.with_langchain import from_openai


class Kind(NamedTuple):
    openai: list[Chat]
    langchain: list[Chat]
    # Python's json module, and so LangChain's stores, write all but ASCII as \u escapes.
    escaped: bool = True

    def texts(self, chats: list[Chat]) -> list[bytes]:
        return [json.dumps(chat, ensure_ascii=self.escaped).encode() for chat in chats]


def _both(chats: list[Chat], escaped: bool = True) -> Kind:
    return Kind(chats, list(map(from_openai, chats)), escaped)


def _mixed(run: Run) -> Kind:
    return _both(inputs.mixed_agent_chats(run.seed, run.size(200)))


def _pairs(kind: Kind) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each OpenAI message with the fields of its LangChain twin."""
    for chats in zip(kind.openai, kind.langchain, strict=True):
        yield from ((message, twin["data"]) for message, twin in zip(*chats, strict=True))


def _unknown_on_messages(run: Run) -> Kind:
    kind = _mixed(run)
    for number, (message, twin) in enumerate(_pairs(kind)):
        message["trace_id"] = twin["trace_id"] = f"t-{number}"
    return kind


def _unknown_everywhere(run: Run) -> Kind:
    """On messages, parts, calls and metadata; but not on LangChain's calls, where langchain-core raises."""
    kind = _unknown_on_messages(run)
    for message, twin in _pairs(kind):
        # The twin shares its parts with the message.
        parts = message["content"] if isinstance(message["content"], list) else []
        calls = message.get("tool_calls", [])
        inner = [item[key] for item in parts + calls for key in ("image_url", "function") if key in item]
        for place in (*parts, *calls, *inner, twin["additional_kwargs"], twin["response_metadata"]):
            place["vendor"] = {"region": "north", "tries": [1, 2]}
    return kind


def _replies(run: Run) -> Kind:
    """Replies as the OpenAI SDK dumps them, and as ChatOpenAI and LangGraph leave them."""
    kind, rng = _mixed(run), random.Random(run.seed)
    for message, twin in _pairs(kind):
        twin["id"] = str(uuid.UUID(int=rng.getrandbits(128)))
        if message["role"] != "assistant":
            continue
        asked, said = rng.randint(100, 9000), rng.randint(10, 400)
        twin["additional_kwargs"] = {"refusal": None}
        twin["response_metadata"] = {
            "token_usage": {
                "completion_tokens": said,
                "prompt_tokens": asked,
                "total_tokens": asked + said,
                "completion_tokens_details": {"audio_tokens": 0, "reasoning_tokens": 0},
                "prompt_tokens_details": {"audio_tokens": 0, "cached_tokens": asked // 2},
            },
            "model_provider": "openai",
            "model_name": "gpt-4o-2024-08-06",
            "system_fingerprint": "fp_0123456789",
            "id": f"chatcmpl-{rng.getrandbits(116):029x}",
            "service_tier": "default",
            "finish_reason": "tool_calls" if "tool_calls" in message else "stop",
            "logprobs": None,
        }
        twin["usage_metadata"] = {
            "input_tokens": asked,
            "output_tokens": said,
            "total_tokens": asked + said,
            "input_token_details": {"audio": 0, "cache_read": asked // 2},
            "output_token_details": {"audio": 0, "reasoning": 0},
        }
        message |= {"refusal": None, "annotations": [], "audio": None, "function_call": None}
        message.setdefault("tool_calls", None)
    return kind


def _agent_threads(run: Run) -> Kind:
    """As a LangGraph agent on ChatAnthropic leaves them: with names, and each call in the content too."""
    kind, tools = _replies(run), {}
    for message, twin in _pairs(kind):
        if message["role"] == "tool":
            twin["name"] = tools[twin["tool_call_id"]]
        if message["role"] != "assistant":
            continue
        message["name"] = twin["name"] = "planner"
        usage, calls = twin["usage_metadata"], twin["tool_calls"]
        usage["input_token_details"] = {"cache_creation": 0, "cache_read": 0}
        del usage["output_token_details"]
        twin["additional_kwargs"] = {}
        twin["response_metadata"] = {
            "id": twin["response_metadata"]["id"].replace("chatcmpl-", "msg_"),
            "model": "claude-sonnet-4-5",
            "stop_reason": "tool_use" if calls else "end_turn",
            "stop_sequence": None,
            "usage": {
                "cache_creation_input_tokens": 0,
                "cache_read_input_tokens": 0,
                "input_tokens": usage["input_tokens"],
                "output_tokens": usage["output_tokens"],
                "service_tier": "standard",
            },
            "model_name": "claude-sonnet-4-5",
            "model_provider": "anthropic",
        }
        if calls:
            tools |= {call["id"]: call["name"] for call in calls}
            twin["content"] = [{"type": "text", "text": twin["content"]}] if twin["content"] else []
            twin["content"] += [
                {"id": call["id"], "input": call["args"], "name": call["name"], "type": "tool_use"}
                for call in calls
            ]
    return kind


def _searches(run: Run) -> Kind:
    """Retrieval: in LangChain each result has its documents as an artifact, and in OpenAI answers cite."""
    kind, rng = _mixed(run), random.Random(run.seed)
    for message, twin in _pairs(kind):
        urls = [f"https://example.com/{rng.getrandbits(32):x}" for _ in range(rng.randint(1, 4))]
        if message["role"] == "tool":
            twin["artifact"] = [
                {"page_content": inputs.sentence(rng, 30, 90), "metadata": {"source": url, "page": page}}
                for page, url in enumerate(urls)
            ]
        elif message["role"] == "assistant" and "tool_calls" not in message:
            span = {"start_index": 0, "end_index": 20, "title": inputs.sentence(rng, 2, 6)}
            message["annotations"] = [
                {"type": "url_citation", "url_citation": {**span, "url": url}} for url in urls
            ]
    return kind


KINDS: dict[str, Callable[[Run], Kind]] = {
    "mixed agent chats": _mixed,
    "short chats": lambda run: _both(inputs.short_chats(run.seed, run.size(1000))),
    "long agent traces": lambda run: _both(inputs.agent_traces(run.seed, run.size(10))),
    "coding sessions": lambda run: _both(inputs.coding_sessions(run.seed, run.size(100))),
    "group chats": lambda run: _both(inputs.group_chats(run.seed, run.size(150))),
    "real replies, with usage": _replies,
    "LangGraph threads on Claude": _agent_threads,
    "searches, with sources": _searches,
    "megabyte images": lambda run: _both(inputs.image_chats(run.seed, run.size(20))),
    "non-Latin text, UTF-8": lambda run: _both(
        inputs.non_latin_chats(run.seed, run.size(200)), escaped=False
    ),
    "non-Latin text, escaped": lambda run: _both(inputs.non_latin_chats(run.seed, run.size(200))),
    "an unknown key on every message": _unknown_on_messages,
    "unknown keys everywhere": _unknown_everywhere,
    "one message": lambda run: _both(inputs.single_messages(run.seed, run.size(2000))),
    "100,000 messages": lambda run: _both([inputs.long_chat(run.seed, run.size(100_000))]),
}


def write_lines(path: Path, seed: int, count: int) -> int:
    """Write mixed agent chats as JSON Lines in LangChain's stored shape; return how many messages."""
    chats = inputs.mixed_agent_chats(seed, min(count, 1000))
    stored = cycle((json.dumps(from_openai(chat)), len(chat)) for chat in chats)
    messages = 0
    with path.open("w") as lines:
        for number, (text, length) in zip(range(count), stored, strict=False):
            lines.write(f'{{"id": "{uuid.UUID(int=number)}", "messages": {text}}}\n')
            messages += length
    return messages
