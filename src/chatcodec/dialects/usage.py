"""Token counts, which every format nests and names in its own way."""

from typing import Any

from chatcodec.dialects.wire import Leftovers
from chatcodec.model import KeyPath, Usage

# For each field of Usage, where a format keeps it.
UsageKeys = dict[str, tuple[str] | tuple[str, str]]

# The losses that a provider's response has a place against.
HELD_BY_RESPONSE = frozenset({"usage", "model-name", "finish-reason"})

OPENAI_USAGE: UsageKeys = {
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
    "total_tokens": ("total_tokens",),
    "cache_read_tokens": ("prompt_tokens_details", "cached_tokens"),
    "reasoning_tokens": ("completion_tokens_details", "reasoning_tokens"),
}


def read_usage(raw: dict[str, Any], keys: UsageKeys, at: KeyPath) -> tuple[Usage | None, Leftovers]:
    """The counts, and the rest of the object as leftovers under the path `at`."""
    counts = {}
    rest = dict(raw)
    opened: dict[str, dict[str, Any]] = {}
    for name, path in keys.items():
        if len(path) == 1:
            if type(rest.get(path[0])) is int:
                counts[name] = rest.pop(path[0])
        elif isinstance(group := raw.get(path[0]), dict) and type(group.get(path[1])) is int:
            if path[0] not in opened:
                opened[path[0]] = dict(rest.pop(path[0]))
            counts[name] = opened[path[0]].pop(path[1])
    if not counts:
        return None, [(at, raw)]
    leftovers: Leftovers = [((*at, key), value) for key, value in rest.items()] if rest else []
    for key, group in opened.items():
        for inner, value in group.items():
            leftovers.append(((*at, key, inner), value))
    return Usage(**counts), leftovers


def write_usage(usage: Usage, keys: UsageKeys) -> dict[str, Any]:
    written: dict[str, Any] = {}
    for name, path in keys.items():
        if (count := getattr(usage, name)) is not None:
            (written.setdefault(path[0], {}) if len(path) > 1 else written)[path[-1]] = count
    return written
