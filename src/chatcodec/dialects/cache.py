"""Anthropic's cache mark, which gateways and LangChain accept on any block."""

from typing import Any, Protocol

from chatcodec.dialects.wire import Inner, Wire
from chatcodec.model import Cache


class CacheControl(Inner):
    type: str
    ttl: str | None = None


class Block(Wire, tag_field="type", kw_only=True):
    """A content block that may carry the mark."""

    cache_control: CacheControl | None = None


class Marked(Protocol):
    cache_control: CacheControl | None


def read_cache(block: Marked) -> Cache | None:
    return Cache(block.cache_control.ttl) if block.cache_control else None


def write_cache(cache: Cache) -> dict[str, Any]:
    return {"type": "ephemeral", "ttl": cache.ttl} if cache.ttl else {"type": "ephemeral"}
