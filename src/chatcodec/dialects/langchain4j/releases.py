"""What each LangChain4j release reads."""

import re
from functools import cache

from chatcodec.dialects import rules
from chatcodec.dialects.base import Abilities
from chatcodec.model import ToolResult, UserMessage

_Release = tuple[int, int]
_OLDEST: _Release = (0, 26)
_ALWAYS: _Release = (999, 0)

# For each feature, the first release that has it and the first that no longer does. An attribute counts
# from the release whose model client first sends it back.
_SPANS: dict[str, tuple[_Release, _Release]] = {
    "media": ((0, 33), _ALWAYS),
    "text-file": ((0, 34), (1, 0)),
    "custom-role": ((1, 0), _ALWAYS),
    "pdf-type": ((1, 0), _ALWAYS),
    "request-list": ((1, 0), _ALWAYS),
    "thinking": ((1, 2), _ALWAYS),
    "AI-attributes": ((1, 2), _ALWAYS),
    "generated_images": ((1, 5), _ALWAYS),
    "USER-attributes": ((1, 8), _ALWAYS),
    "error-flag": ((1, 11), _ALWAYS),
    "blank-result": ((1, 11), _ALWAYS),
    "fine-detail": ((1, 11), _ALWAYS),
    "TOOL_EXECUTION_RESULT-attributes": ((1, 12), _ALWAYS),
    "result-contents": ((1, 13), _ALWAYS),
    "blank-part": ((1, 13), _ALWAYS),
    "encrypted_reasoning": ((1, 14), _ALWAYS),
    "thought_signature": ((1, 16), _ALWAYS),
    "cache_control": ((1, 18), _ALWAYS),
    "SYSTEM-attributes": ((1, 22), _ALWAYS),
    "generated_audio": ((1, 23), _ALWAYS),
}
EVERY_FEATURE = frozenset(_SPANS)
NEWEST = "1.24"


def _features(release: _Release) -> frozenset[str]:
    return frozenset(name for name, (first, gone) in _SPANS.items() if first <= release < gone)


@cache
def abilities(variant: str | None) -> Abilities | None:
    """The features go into `holds`. With no release named, they are those that all from 0.36.2 share."""
    if variant is None:
        features = _features((0, 36)) & _features((1, 24))
    elif found := re.fullmatch(r"(\d{1,2})\.(\d{1,3})(\.\d+)?", variant):
        release = int(found[1]), int(found[2])
        if release < _OLDEST:
            return None
        features = _features(release)
    else:
        return None
    return Abilities(
        holds=features,
        named=frozenset({UserMessage, ToolResult}),
        calls="ids",
        names_results=True,
        rules=rules.LANGCHAIN4J,
    )
