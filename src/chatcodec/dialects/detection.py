"""Which family of dialects a parsed document belongs to, and where its messages are."""

from contextlib import suppress
from itertools import takewhile
from typing import Any

from chatcodec.dialects import envelope as envelopes
from chatcodec.dialects.base import Dialect
from chatcodec.dialects.envelope import Envelope
from chatcodec.dialects.reader import MAYBE, NO, SURE
from chatcodec.dialects.registry import families, outside
from chatcodec.model import DecodeError, ManyConversationsError, jsontext

_NAME_THE_DIALECT = "name the dialect with --from, or see `chatcodec dialects`"
# A line of TRL's preference or completion data, and a snapshot of LangGraph's state.
_RECORD_FIELDS = ({"chosen", "rejected"}, {"prompt", "completion"}, {"values", "next"})


def is_message(value: Any) -> bool:
    """Whether a parsed value is one message of some dialect."""
    if not isinstance(value, dict) or isinstance(value.get("messages"), (list, str)):
        return False
    return any(dialect.reader.claim(value) for dialect in families())


def is_conversation(value: Any) -> bool:
    """Whether a parsed value is one conversation: an array, or an object around its messages."""
    if not isinstance(value, dict):
        return isinstance(value, list)
    request = envelopes.unwrap(value).request or {}
    return not is_message(value) and any(dialect.reader.find_items(request) for dialect in families())


def open_document(document: Any, dialect: Dialect | None) -> tuple[Envelope, list[Dialect]]:
    """The envelope with its messages, and the dialects that might read them."""
    candidates = [dialect] if dialect else list(families())
    if isinstance(document, (list, tuple)):
        return _with_items(Envelope(None, [], "$[{}]", ()), document), candidates
    if not isinstance(document, dict):
        remedy = "pass a chat history, or read a file with iter_decode"
        if isinstance(document, str):
            remedy = "if this one string holds the JSON, unquote it, as jq -r . does"
        raise DecodeError("expected an array of messages or an object", remedy=remedy)
    envelope = envelopes.unwrap(document)
    request = envelope.request or {}
    if "messages" in request or not (is_message(document) or (dialect and dialect.reader.claim(document))):
        candidates = [each for each in candidates if each.reader.claim_request(request)] or candidates
        for each in candidates:
            if found := each.reader.find_items(request):
                envelope.path += found[1]
                readers = [other for other in candidates if other.reader.find_items(request) == found]
                return _with_items(envelope, found[0]), readers
        if not dialect or _holds_conversations(document):
            raise _not_a_conversation(document)
    return Envelope(None, [document], "$", ("single",)), candidates


def is_detected(envelope: Envelope, dialect: Dialect) -> bool:
    """Whether detection would name the dialect whose Structs took this input."""
    if envelope.request and len(envelope.request) > 1:
        if claiming := [each for each in families() if each.reader.claim_request(envelope.request)]:
            return dialect in claiming
    return dialect.reader.recognises(envelope)


def outside_claimant(document: Any) -> Dialect | None:
    """The first outside dialect that claims every message of a document that no built-in one reads."""
    for dialect in outside():
        # A fault in another package's code must not hide the error about the input.
        with suppress(Exception):
            items = open_document(document, dialect)[0].items
            if items and _claim_on_all(dialect, items) == SURE:
                return dialect
    return None


def _with_items(envelope: Envelope, items: Any) -> Envelope:
    path = envelope.path.removesuffix("[{}]")
    if isinstance(items, str) and envelope.request:
        items = envelope.request["messages"] = envelopes.parse_list(items, path)
        envelope.forms += ("text",)
    if not isinstance(items, (list, tuple)):
        raise DecodeError("expected an array of messages", path, "correct the value")
    envelope.items = list(items)
    if items and isinstance(items[0], str) and (messages := _serialized_messages(items, envelope.path)):
        envelope.items = messages
        envelope.forms += ("strings",)
        if envelope.request and "messages" in envelope.request:
            envelope.request["messages"] = messages
    return envelope


def _serialized_messages(items: Any, path: str) -> list[Any] | None:
    """A list of strings is serialized messages only if every item parses as one."""
    parsed = [jsontext.parse_object(item) if isinstance(item, str) else None for item in items]
    fits = list(map(is_message, parsed))
    if all(fits):
        return parsed
    for index, item in enumerate(items if any(fits) else ()):
        if isinstance(item, str) and item.lstrip().startswith("{") and parsed[index] is None:
            reason = "the other items are messages as JSON text, but this one is not valid JSON"
            raise DecodeError(reason, path.format(index), "mend it or take it out")
    return None


def names_fields(document: dict[str, Any]) -> bool:
    """Whether an object's keys, which could pass for conversations' ids, are the fields of one record."""
    return any(fields <= document.keys() for fields in _RECORD_FIELDS)


def _holds_conversations(document: dict[str, Any]) -> bool:
    nested = bool(document) and all(isinstance(value, (list, dict)) for value in document.values())
    return nested and not names_fields(document)


def _not_a_conversation(document: dict[str, Any]) -> DecodeError:
    if "custom_id" in document and not {"response", "result"}.isdisjoint(document):
        reason = "this batch result holds no reply, as when its request failed"
        return DecodeError(reason, remedy="take the line out, or set such lines aside with --rejects")
    if _holds_conversations(document):
        return ManyConversationsError(
            "this looks like a map of conversations", remedy="read it with iter_decode"
        )
    remedy = _NAME_THE_DIALECT
    for key, value in document.items():
        if is_message(value[0] if isinstance(value, list) and value else value):
            remedy = f"if {str(key)[:40]!r} holds the messages, put them in an array under `messages`"
            break
    return DecodeError(f"neither a message nor an object with `messages`{_keys(document)}", remedy=remedy)


def claimants(envelope: Envelope, candidates: list[Dialect]) -> list[Dialect]:
    """The one family that the messages belong to, or the several that each have a claim."""
    items = envelope.items
    if len(candidates) == 1 or not items:
        return candidates[:1]
    # A family that has a claim on every message outranks any that has not, so the others are spared the work.
    whole = [(dialect, best) for dialect in candidates if (best := _claim_on_all(dialect, items))]
    if complete := [dialect for dialect, best in whole if best == SURE]:
        return complete
    claims = [list(map(dialect.reader.claim, items)) for dialect in candidates]
    sure = [dialect for dialect, each in zip(candidates, claims, strict=True) if SURE in each]
    if len(sure) > 1:
        reason = f"some messages are {sure[0].name} and others {sure[1].name}"
        raise DecodeError(reason, remedy="split the input, or name one with --from")
    if sure:
        return sure
    likeliest = max(claims, key=lambda each: each.count(MAYBE))
    if MAYBE in likeliest:
        return [candidates[claims.index(likeliest)]]
    raise _unknown(envelope)


def _claim_on_all(dialect: Dialect, items: list[Any]) -> int:
    """NO if that is the claim on some message, else the best claim on any."""
    claims = list(takewhile(bool, map(dialect.reader.claim, items)))
    return max(claims) if len(claims) == len(items) else NO


def _unknown(envelope: Envelope) -> DecodeError:
    items = envelope.items
    if all(isinstance(item, dict) and not any(item.values()) for item in items):
        # A plain Jackson ObjectMapper finds no getters on LangChain4j's messages.
        remedy = "if Java wrote it with a plain ObjectMapper, write it again with ChatMessageSerializer"
        return DecodeError("the messages hold no content", envelope.path.format(0), remedy)
    if hasattr(items[0], "model_dump"):
        reason = f"a value of type {type(items[0]).__name__} is no JSON"
        return DecodeError(reason, envelope.path.format(0), "pass each message's model_dump(mode='json')")
    if all(is_conversation(item) for item in items):
        return ManyConversationsError(
            "this looks like an array of conversations", remedy="read it with iter_decode"
        )
    return DecodeError(
        f"not a message of any dialect{_keys(items[0])}", envelope.path.format(0), _NAME_THE_DIALECT
    )


def _keys(value: Any) -> str:
    keys = [repr(str(key)[:40]) for key in list(value)[:6]] if isinstance(value, dict) else []
    return f" (its keys: {', '.join(keys)})" if keys else ""
