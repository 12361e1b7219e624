"""Seeded conversations to measure on, built as OpenAI chat messages."""

import base64
import json
import random
from typing import Any

Chat = list[dict[str, Any]]

_ENGLISH = """the ferry leaves from north pier at about eight and returns before dark if weather holds please
check timetable fare ticket cabin harbour booking passenger vehicle route winter schedule cancelled delayed
confirm"""
_NON_LATIN = "паром отходит утром 渡轮 从北码头 出发 フェリー 時刻表 العبارة تذكرة नौका टिकट πλοίο 여객선 🌊"
WORDS = _ENGLISH.split()
TOOLS = ["timetable", "fare", "search_routes", "book_cabin", "weather"]


def sentence(rng: random.Random, low: int, high: int, words: list[str] = WORDS) -> str:
    return " ".join(rng.choices(words, k=rng.randint(low, high))).capitalize() + "."


def tool_exchange(rng: random.Random, words: list[str] = WORDS) -> Chat:
    """An assistant message with one to three calls, and their results."""
    calls = [
        {
            "id": f"call_{rng.getrandbits(96):024x}",
            "type": "function",
            "function": {
                "name": rng.choice(TOOLS),
                "arguments": json.dumps({"query": sentence(rng, 2, 8, words), "limit": rng.randint(1, 50)}),
            },
        }
        for _ in range(rng.choice([1, 1, 1, 2, 3]))
    ]
    text = sentence(rng, 4, 15, words) if rng.random() < 0.3 else None
    results = [
        {"role": "tool", "tool_call_id": call["id"], "content": sentence(rng, 10, 110, words)}
        for call in calls
    ]
    return [{"role": "assistant", "content": text, "tool_calls": calls}, *results]


def agent_chat(rng: random.Random, turns: int, words: list[str] = WORDS) -> Chat:
    """A system prompt, then turns of which half use tools and a few show an image."""
    chat: Chat = [{"role": "system", "content": sentence(rng, 20, 80, words)}]
    for _ in range(turns):
        question: Any = sentence(rng, 5, 50, words)
        if rng.random() < 0.08:
            url = f"https://example.com/{rng.getrandbits(32):x}.png"
            question = [{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": url}}]
        chat.append({"role": "user", "content": question})
        if rng.random() < 0.5:
            chat += tool_exchange(rng, words)
        chat.append({"role": "assistant", "content": sentence(rng, 15, 130, words)})
    return chat


def mixed_agent_chats(seed: int, count: int = 200) -> list[Chat]:
    rng = random.Random(seed)
    return [agent_chat(rng, rng.randint(2, 12)) for _ in range(count)]


def short_chats(seed: int, count: int) -> list[Chat]:
    rng = random.Random(seed)
    return [
        [
            {"role": role, "content": sentence(rng, 3, 25)}
            for role in ["user", "assistant"] * rng.randint(1, 3)
        ]
        for _ in range(count)
    ]


def agent_traces(seed: int, count: int) -> list[Chat]:
    """One task, a hundred or more rounds of tool calls, and an answer."""
    rng = random.Random(seed)
    return [
        [
            {"role": "user", "content": sentence(rng, 20, 80)},
            *(message for _ in range(rng.randint(100, 200)) for message in tool_exchange(rng)),
            {"role": "assistant", "content": sentence(rng, 50, 200)},
        ]
        for _ in range(count)
    ]


def _source_code(rng: random.Random, lines: int) -> str:
    line = '{}{}["{}"] = {}(null)\n'.format
    return "".join(line("    " * rng.randint(0, 3), *rng.choices(WORDS, k=3)) for _ in range(lines))


def coding_sessions(seed: int, count: int) -> list[Chat]:
    """An agent that edits files: nested arguments with nulls and decimals, and text full of escapes."""
    rng = random.Random(seed)

    def edit() -> Chat:
        asking, result, *_ = tool_exchange(rng)
        changes = [
            {"line": rng.randint(1, 900), "old": None, "new": _source_code(rng, rng.randint(1, 15))}
            for _ in range(rng.randint(1, 3))
        ]
        call = asking["tool_calls"][0]
        call["function"]["arguments"] = json.dumps(
            {"changes": changes, "confidence": rng.randint(1, 99) / 100}
        )
        return [
            asking | {"tool_calls": [call]},
            result | {"content": _source_code(rng, rng.randint(3, 60))},
        ]

    return [
        [
            {"role": "user", "content": sentence(rng, 20, 80)},
            *(message for _ in range(rng.randint(3, 20)) for message in edit()),
            {"role": "assistant", "content": sentence(rng, 15, 130)},
        ]
        for _ in range(count)
    ]


def inline_image(rng: random.Random, size: int) -> dict[str, Any]:
    data = base64.b64encode(rng.randbytes(size)).decode()
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}


def image_chats(seed: int, count: int, size: int = 1_000_000) -> list[Chat]:
    rng = random.Random(seed)
    return [
        [
            {
                "role": "user",
                "content": [{"type": "text", "text": sentence(rng, 5, 20)}, inline_image(rng, size)],
            },
            {"role": "assistant", "content": sentence(rng, 15, 130)},
        ]
        for _ in range(count)
    ]


def inline_agent_chats(seed: int, count: int) -> list[Chat]:
    """The mixed agent chats, with a small inline image in place of each URL."""
    rng = random.Random(seed)
    chats = mixed_agent_chats(seed, count)
    for message in (message for chat in chats for message in chat):
        if isinstance(message["content"], list):
            message["content"][1] = inline_image(rng, 300)
    return chats


def non_latin_chats(seed: int, count: int) -> list[Chat]:
    rng = random.Random(seed)
    return [agent_chat(rng, rng.randint(2, 12), _NON_LATIN.split()) for _ in range(count)]


def group_chats(seed: int, count: int) -> list[Chat]:
    """Several people and two agents, each with a name."""
    rng = random.Random(seed)
    speakers = [
        *(("user", f"guest_{number}") for number in range(4)),
        ("assistant", "desk"),
        ("assistant", "crew"),
    ]
    return [
        [
            {"role": role, "name": name, "content": sentence(rng, 3, 60)}
            for role, name in rng.choices(speakers, k=rng.randint(10, 60))
        ]
        for _ in range(count)
    ]


def single_messages(seed: int, count: int) -> list[Chat]:
    rng = random.Random(seed)
    return [[{"role": "user", "content": sentence(rng, 5, 50)}] for _ in range(count)]


def long_chat(seed: int, messages: int) -> Chat:
    """About that many messages: a turn has 3.3 on average."""
    return agent_chat(random.Random(seed), round(messages / 3.3))
