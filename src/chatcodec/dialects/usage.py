"""Token counts, which every format nests and names in its own way."""

from typing import Any

from chatcodec.dialects.wire import Leftovers
from chatcodec.model import KeyPath, Usage

# A format's object of counts, with the name of Usage's field in place of each count.
UsageKeys = dict[str, "str | UsageKeys"]

# The losses that a provider's response has a place against.
HELD_BY_RESPONSE = frozenset({"usage", "model-name", "finish-reason"})

OPENAI_USAGE: UsageKeys = {
    "prompt_tokens": "input_tokens",
    "completion_tokens": "output_tokens",
    "total_tokens": "total_tokens",
    "prompt_tokens_details": {"cached_tokens": "cache_read_tokens"},
    "completion_tokens_details": {"reasoning_tokens": "reasoning_tokens"},
}


def read_usage(raw: dict[str, Any], keys: UsageKeys, at: KeyPath) -> tuple[Usage | None, Leftovers]:
    """The counts, and the rest of the object as leftovers under the path `at`."""
    counts: dict[str, int] = {}
    leftovers = _take_counts(raw, keys, at, counts)
    return Usage(**counts) if counts else None, leftovers


def _take_counts(raw: dict[str, Any], keys: UsageKeys, at: KeyPath, counts: dict[str, int]) -> Leftovers:
    """An object with no known count in it is left over whole."""
    before = len(counts)
    leftovers: Leftovers = []
    for key, value in raw.items():
        field = keys.get(key)
        if type(field) is str and type(value) is int:
            counts[field] = value
        elif type(field) is dict and isinstance(value, dict):
            leftovers += _take_counts(value, field, (*at, key), counts)
        else:
            leftovers.append(((*at, key), value))
    return leftovers if len(counts) > before else [(at, raw)]


def write_usage(usage: Usage, keys: UsageKeys) -> dict[str, Any]:
    written: dict[str, Any] = {}
    for key, field in keys.items():
        value = getattr(usage, field) if isinstance(field, str) else write_usage(usage, field) or None
        if value is not None:
            written[key] = value
    return written
