"""Anthropic's cache mark, which gateways and LangChain accept on any block."""

from typing import Any

from chatcodec.dialects.wire import Inner, Wire
from chatcodec.model import Cache


class CacheControl(Inner):
    type: str
    ttl: str | None = None


class Block(Wire, tag_field="type", kw_only=True):
    """A content block that may carry the mark."""

    cache_control: CacheControl | None = None


def read_cache(block: Block) -> Cache | None:
    return block.cache_control and Cache(block.cache_control.ttl)


def write_cache(cache: Cache) -> dict[str, Any]:
    return {"type": "ephemeral", "ttl": cache.ttl} if cache.ttl else {"type": "ephemeral"}
