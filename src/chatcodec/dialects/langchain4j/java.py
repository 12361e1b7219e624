"""What Java's own classes refuse."""

import re
from urllib.parse import quote

from chatcodec.dialects.rules import JAVA_BLANKS

# Jackson's default limit on one string.
LONGEST_STRING = 20_000_000

# java.net.URI takes non-ASCII letters, but no space or control character, and brackets only outside the path.
_ILLEGAL = re.compile(r"""[\s\x00-\x20\x7f-\x9f"<>\\^`{|}]|%(?![0-9A-Fa-f]{2})""")
_PLAIN = re.compile(r"[A-Za-z0-9/:.?&=_~+,-]*")
_PIECES = re.compile(r"(?s)([^/?#]*//[^/?#]*)?([^?#]*)([^#]*#?)(.*)")


def is_too_long(text: str) -> bool:
    """Java counts an emoji as two characters."""
    return (
        len(text) > LONGEST_STRING // 2
        and len(text.encode("utf-16-le", "surrogatepass")) > 2 * LONGEST_STRING
    )


def is_blank(text: str) -> bool:
    """Blank as String.trim() sees it."""
    return not text or (text[0] <= " " and not text.strip(JAVA_BLANKS))


def as_uri(url: str) -> str:
    """The URL with what java.net.URI refuses percent-encoded."""
    if _PLAIN.fullmatch(url):
        return url
    url = _ILLEGAL.sub(lambda found: quote(found[0], safe=""), url)
    pieces = _PIECES.fullmatch(url)
    assert pieces
    host, path, query, fragment = pieces.groups("")
    return host + path.replace("[", "%5B").replace("]", "%5D") + query + fragment.replace("#", "%23")
