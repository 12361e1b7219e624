"""JSON text in and out, without rounding a number or dropping a NaN or half an emoji."""

import json
import marshal
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import repeat
from typing import Any

import msgspec

from chatcodec.model.errors import DecodeError

MAX_DEPTH = 200
MAX_DOCUMENT_BYTES = 256 * 2**20

HALF_EMOJI = re.compile("[\ud800-\udfff]")
# The values that say nothing. False and 0 say something.
BLANKS: tuple[Any, ...] = (None, "", [], {}, ())
_ARRAYS = (list, tuple)
_SCALARS = frozenset({str, int, bool, type(None)})


def exact_number(text: str) -> float | Decimal:
    """A float where that keeps every digit, else a Decimal."""
    number = float(text)
    shortest = repr(number)
    if shortest == text:
        return number
    try:
        exact = Decimal(text)
    except InvalidOperation:
        raise DecodeError("a number's exponent is out of range", remedy="store it as a string") from None
    return number if Decimal(shortest) == exact else exact


def _exact_float(text: str) -> float:
    if type(number := exact_number(text)) is not float:
        raise ValueError
    return number


def _base_value(value: Any) -> str | int | float:
    """msgspec takes no subclass of a scalar, such as the one that LangChain's `message.text` gives."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    raise TypeError(f"a value of type {type(value).__name__} is no JSON")


_decode_plain = msgspec.json.Decoder(float_hook=_exact_float).decode
_decode = msgspec.json.Decoder(float_hook=exact_number).decode
_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=_base_value).encode


def as_builtins(value: Any) -> Any:
    """A copy with lists and dicts in place of Structs."""
    return msgspec.to_builtins(value, builtin_types=(Decimal,), enc_hook=_base_value)


def without_subclasses(value: Any) -> Any:
    """The value, or a copy, in which `type(x) is str` can be trusted. A reader refuses what is no JSON."""
    with suppress(ValueError):
        # The one walk in C that takes exact types alone; msgspec's all pass an enum.
        marshal.dumps(value)
        return value
    try:
        return _with_base_values(value)
    except RecursionError:
        return value


def _with_base_values(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(zip(map(_with_base_values, value), map(_with_base_values, value.values()), strict=True))
    if isinstance(value, _ARRAYS):
        return list(map(_with_base_values, value))
    return _base_value(value) if isinstance(value, (str, int, float)) and type(value) is not bool else value


def too_deep(path: str = "$") -> DecodeError:
    return DecodeError(
        f"nested more than {MAX_DEPTH} levels deep", path, "flatten the value or store it as text"
    )


def too_large() -> DecodeError:
    return DecodeError(
        f"one JSON document is over {MAX_DOCUMENT_BYTES // 2**20} MiB",
        remedy="save it as JSON Lines, one conversation a line",
    )


def loads(data: bytes | str) -> Any:
    """Parse one JSON document. A number that a float would round becomes a Decimal."""
    try:
        try:
            return _decode(data)
        except (msgspec.DecodeError, UnicodeError):
            # msgspec refuses a byte order mark, UTF-16, NaN and half an emoji; json takes them all.
            text = data.removeprefix("\ufeff") if isinstance(data, str) else data
            return json.loads(text, parse_float=exact_number)
    except RecursionError:
        raise too_deep() from None
    except json.JSONDecodeError as error:
        reason = f"not valid JSON at column {error.colno} ({error.msg.removesuffix(' at').lower()})"
        raise DecodeError(reason, remedy="mend it or export it again", line=error.lineno) from None
    except UnicodeError:
        raise DecodeError("the text is not UTF-8 or UTF-16", remedy="save it as UTF-8") from None
    except ValueError:
        raise DecodeError("an integer has too many digits", remedy="store it as a string") from None


def parse_object(text: str) -> dict[str, Any] | None:
    """The JSON object that `text` holds, or None if it holds anything else or is nested too deep."""
    try:
        value = loads(text)
        if not _is_shallow(text):
            copy(value)
    except DecodeError:
        return None
    return value if type(value) is dict else None


def parse_plain_object(text: str) -> dict[str, Any] | None:
    """A quicker `parse_object`, which gives None too for a NaN or a decimal that a float would round."""
    try:
        value = _decode_plain(text)
    except (ValueError, RecursionError, DecodeError):
        return None
    return value if type(value) is dict and (len(text) <= 2 * MAX_DEPTH or _is_shallow(text)) else None


def text_of(value: Any) -> str:
    """Compact JSON text of a value that came from outside, so may be too deep or no JSON."""
    try:
        text = _encode(value).decode()
        # A NaN that was written as null reads back unequal.
        is_exact = "null" not in text or _decode(text) == value
    except (TypeError, ValueError, RecursionError):
        is_exact = False
    if not is_exact:
        text = dumps_finite(copy(value, keep_non_finite)).decode()
    if len(text) > 2 * MAX_DEPTH and not _is_shallow(text):
        copy(value)
    return text


def _is_shallow(text: str) -> bool:
    """Whether the text has too few brackets to be nested too deep."""
    return text.count("{") + text.count("[") <= MAX_DEPTH


def is_blank(value: Any) -> bool:
    return not value and value in BLANKS


def copy(value: Any, leaf: Callable[[Any], Any] | None = None, depth: int = MAX_DEPTH) -> Any:
    """A checked deep copy of a JSON value, with `leaf` applied to every scalar."""
    as_is = () if leaf else _SCALARS
    if isinstance(value, dict):
        if not depth:
            raise too_deep()
        copied = {**value}
        for key, item in copied.items():
            if not isinstance(key, str):
                raise DecodeError("an object has a key that is no string", remedy="make its keys strings")
            if type(item) not in as_is:
                copied[key] = copy(item, leaf, depth - 1)
        return copied
    if isinstance(value, _ARRAYS):
        if not depth:
            raise too_deep()
        return _copy_items(value, leaf, depth - 1)
    kind = type(value)
    if kind in _SCALARS or isinstance(value, (str, int, float, Decimal, msgspec.Raw)):
        return leaf(value) if leaf else value
    raise DecodeError(
        f"a value of type {kind.__name__} is no JSON", remedy="turn it into lists, dicts and text"
    )


def _copy_items(items: Sequence[Any], leaf: Callable[[Any], Any] | None, depth: int) -> list[Any]:
    if leaf is None and _SCALARS.issuperset(map(type, items)):
        return list(items)
    return list(map(copy, items, repeat(leaf), repeat(depth)))


def is_non_finite(value: Any) -> bool:
    if isinstance(value, float):
        return not math.isfinite(value)
    return isinstance(value, Decimal) and not value.is_finite()


def keep_non_finite(value: Any) -> Any:
    """msgspec writes NaN as null without a word; this makes it write what Python's json module does."""
    return msgspec.Raw(json.dumps(float(value))) if is_non_finite(value) else value


def dumps_finite(value: Any) -> bytes:
    """Compact JSON of a value that is known to hold no float NaN or Infinity."""
    try:
        return _encode(value)
    except UnicodeEncodeError:
        return _escape_half_emoji(value).encode()


def dumps(value: Any) -> bytes:
    """Compact JSON of any JSON value; NaN and Infinity are written as Python writes them."""
    data = dumps_finite(value)
    # A NaN that was written as null reads back unequal.
    if b"null" not in data or loads(data) == value:
        return data
    return dumps_finite(copy(value, keep_non_finite, 2 * MAX_DEPTH))


def _escape_half_emoji(value: Any) -> str:
    # UTF-8 has no form for a lone surrogate, so msgspec raises; JSON has the \u escape.
    if isinstance(value, msgspec.Struct):
        value = as_builtins(value)
    if isinstance(value, str):
        return HALF_EMOJI.sub(lambda half: f"\\u{ord(half[0]):04x}", json.dumps(value, ensure_ascii=False))
    if isinstance(value, dict):
        items = [f"{_escape_half_emoji(key)}:{_escape_half_emoji(item)}" for key, item in value.items()]
        return "{" + ",".join(items) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join([_escape_half_emoji(item) for item in value]) + "]"
    return _encode(value).decode()


def same(left: Any, right: Any) -> bool:
    """JSON equality: numbers are exact decimals, true is not 1, and NaN equals NaN."""
    if isinstance(left, dict):
        return (
            isinstance(right, dict)
            and left.keys() == right.keys()
            and all(map(same, left.values(), map(right.get, left)))
        )
    if isinstance(left, (list, tuple)):
        return isinstance(right, (list, tuple)) and len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, bool) or isinstance(right, bool):
        return left is right
    if isinstance(left, (int, float, Decimal)) and isinstance(right, (int, float, Decimal)):
        first, second = Decimal(str(left)), Decimal(str(right))
        return first == second or (first.is_nan() and second.is_nan())
    return bool(left == right)
