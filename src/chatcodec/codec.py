"""The library's calls: decode, encode, convert and detect. The policy on losses is applied here alone."""

import json
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from operator import itemgetter
from typing import Any

import msgspec
from msgspec.structs import replace

from chatcodec.dialects import reading
from chatcodec.dialects.base import Dialect, Target
from chatcodec.dialects.registry import BUILT_IN, lookup
from chatcodec.dialects.report import CONTENT_CODES, Note, losses_of
from chatcodec.dialects.writer import Writer
from chatcodec.edits import Edits
from chatcodec.history.findings import Change
from chatcodec.history.pairing import pair
from chatcodec.history.sequences import messages_of
from chatcodec.model import LOSS_CODES, Conversation, Loss, LossError, Message, UsageError, jsontext

# JSON text, or the same as lists and dicts.
Data = bytes | bytearray | memoryview | str | Sequence[Any] | dict[str, Any]
# Codes of the content losses to accept, or "all".
Allow = str | Iterable[str]

PROVIDERS = ("anthropic", "bedrock", "google", "openai")
_code_of = itemgetter(0)


class Result:
    """What was written, and what did not reach it as it was."""

    # Each is made on first use. Before Python 3.12, `cached_property` takes a lock, which costs more.
    _data: bytes | None = None
    _value: Any = None
    _losses: tuple[Loss, ...] | None = None
    _reading: reading.Reading | None = None

    def __init__(
        self, writer: Writer, conversation: Conversation, record: bool, changes: Sequence[Change] = ()
    ) -> None:
        self._writer = writer
        self._document = writer.write(conversation, record)
        # What the writer was given, and what `edits` did to arrive at that.
        self.conversation = conversation
        self.changes = changes
        self.id = conversation.id

    @property
    def data(self) -> bytes:
        """Compact JSON."""
        if self._data is None:
            self._data = self._writer.dump(self._document)
        return self._data

    @property
    def value(self) -> Any:
        """`data` as lists and dicts, ready for an SDK. Long decimals become floats."""
        if self._value is None:
            self._value = (
                jsontext.as_builtins(self._document) if self._writer.is_parsed else _parsed(self.data)
            )
        return self._value

    @property
    def losses(self) -> tuple[Loss, ...]:
        if self._losses is None:
            self._losses = losses_of(self._writer.notes)
        return self._losses

    @property
    def loss_codes(self) -> list[str]:
        """The code of each loss; quicker than `losses` for counting."""
        return [note[0] for note in self._writer.notes]

    @property
    def advice(self) -> tuple[str, ...]:
        """Where a same-dialect conversion kept something that today's library rejects: the variant to use."""
        return tuple(self._writer.advice)

    @property
    def items(self) -> list[bytes]:
        """Each written message as JSON, for a store that has a row for each."""
        return list(map(self._writer.dump, self._writer.items))

    @property
    def source(self) -> str | None:
        """The dialect that `convert` read."""
        return self._reading.dialect if self._reading else None

    def __repr__(self) -> str:
        return f"<Result: {len(self.data)} bytes, {len(self._writer.notes)} losses>"


def _parsed(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError:
        # NaN, half an emoji or a number beyond a float's range.
        return json.loads(data)


def read(data: Data, dialect: str | None = None, *, spelling: bool = True) -> tuple[str, Conversation]:
    """The dialect's name and the conversation. Without `spelling`: quicker, but no exact round trip."""
    done = reading.read(data, _dialect(dialect), spelling)
    return done.dialect, done.conversation


def decode(data: Data, dialect: str | None = None) -> Conversation:
    """Read one conversation. With no dialect named, it is detected."""
    return reading.read(data, _dialect(dialect), True).conversation


def detect(data: Data) -> str:
    """The name of the dialect that one conversation is in."""
    return reading.read(data, None, False).dialect


def encode(
    conversation: Conversation | Iterable[Message],
    to: str,
    allow: Allow = (),
    *,
    signatures_from: str | None = None,
    record: bool = False,
) -> Result:
    """Write a conversation in the dialect `to`, which may be `name@variant`.

    A content loss raises LossError unless its code is in `allow`. `signatures_from` names the provider of
    the signatures that name none. With `record`, the output is one line of JSON Lines, which holds the id.
    """
    if not isinstance(conversation, Conversation):
        conversation = Conversation(messages_of(conversation))
    return _write(conversation, lookup(to), allow, signatures_from, record)


def convert(
    data: Data,
    to: str,
    source: str | None = None,
    allow: Allow = (),
    *,
    signatures_from: str | None = None,
    record: bool = False,
    edit: Callable[[Conversation], Conversation] | None = None,
    edits: Edits | None = None,
) -> Result:
    """`decode`, your own `edit`, the `edits`, then `encode`; but quicker, as it skips spelling of no use."""
    target = lookup(to)
    spell_for = target.variant is None and (target.dialect.family == "canonical" or target.dialect)
    done = reading.read(data, _dialect(source), spell_for)
    conversation = edit(done.conversation) if edit else done.conversation
    if record and conversation.id is None and done.bare and done.reader.spells == target.dialect.name:
        record = False
    result = _write(conversation, target, allow, signatures_from, record, edits, None if edit else done)
    result._reading = done
    return result


def check_options(
    to: str, source: str | None = None, allow: Allow = (), signatures_from: str | None = None
) -> None:
    """Raise UsageError for an unknown dialect, variant, loss code or provider, before any work is done."""
    lookup(to)
    _dialect(source)
    _forbidden(allow)
    _check_provider(signatures_from)


def _check_provider(signatures_from: str | None) -> None:
    if signatures_from is not None and signatures_from not in PROVIDERS:
        raise UsageError(
            f"there is no provider {signatures_from!r}; the providers are {', '.join(PROVIDERS)}"
        )


def _dialect(name: str | None) -> Dialect | None:
    return None if name is None else lookup(name).dialect


def _forbidden(allow: Allow) -> frozenset[str]:
    """The content losses that are not allowed."""
    return _forbidden_beside(frozenset([allow] if isinstance(allow, str) else allow))


@lru_cache(maxsize=64)
def _forbidden_beside(allowed: frozenset[str]) -> frozenset[str]:
    for code in allowed - LOSS_CODES.keys() - {"all"}:
        close = get_close_matches(code, LOSS_CODES, n=1)
        hint = (
            f"did you mean {close[0]}?" if close else f"content losses are {', '.join(sorted(CONTENT_CODES))}"
        )
        raise UsageError(f"there is no loss code {code!r}; {hint}")
    return frozenset() if "all" in allowed else CONTENT_CODES - allowed


def _write(
    conversation: Conversation,
    target: Target,
    allow: Allow,
    signatures_from: str | None,
    record: bool,
    edits: Edits | None = None,
    unedited: reading.Reading | None = None,
) -> Result:
    if signatures_from is not None:
        _check_provider(signatures_from)
    forbidden = _forbidden(allow) if allow else CONTENT_CODES
    result = _attempt(conversation, target, signatures_from, record, edits)
    writer = result._writer
    if writer.notes and forbidden and not forbidden.isdisjoint(map(_code_of, writer.notes)):
        refused = [note for note in writer.notes if note[0] in forbidden]
        # What was read goes back whole into its own dialect, though no trial shows it without the spelling.
        last_resort = unedited.dialect if unedited and not edits else "canonical"
        keeper = _keeper(conversation, refused, target, signatures_from, edits) or last_resort
        raise _refusal(conversation, target, refused, signatures_from, keeper)
    return result


def _attempt(
    conversation: Conversation, target: Target, signatures_from: str | None, record: bool, edits: Edits | None
) -> Result:
    """The result, whatever it loses."""
    writer = target.dialect.writer(target, signatures_from)
    if not edits:
        return Result(writer, conversation, record)
    edited = edits.apply(conversation, target)
    result = Result(writer, edited.conversation, record, edited.changes)
    writer.notes = edited.with_notes(writer.notes)
    return result


def _refusal(
    conversation: Conversation,
    target: Target,
    refused: list[Note],
    signatures_from: str | None,
    keeper: str,
) -> LossError:
    losses = losses_of(refused)
    first = losses[0]
    codes = list(dict.fromkeys(loss.code for loss in losses))
    more = f" (and {len(losses) - 1} more)" if len(losses) > 1 else ""
    allow = " ".join(f"--allow {code}" for code in codes)
    text = f"{first.path}: content would be lost in {target.name}: {first.detail}{more}"
    unnamed = not signatures_from and _lacks_signer(conversation, target)
    if unnamed and first.code in ("reasoning", "signature"):
        text += f"; if {target.rules.signatures_from} signed it, say so with --signatures-from"
    return LossError(f"{text}; {keeper} keeps it, or accept the loss with {allow}", losses)


def _lacks_signer(conversation: Conversation, target: Target) -> bool:
    """Whether the target checks signatures, and some do not say whose they are."""
    signatures = (part.signature for message in conversation for part in message.parts if part.signature)
    return bool(target.rules.signatures_from) and any(each.provider is None for each in signatures)


def _exchange(conversation: Conversation, index: int) -> Conversation:
    """One message, with the calls and results that belong to it."""
    owners = {result: owner for result, (owner, _) in pair(conversation.messages).items()}
    owner = owners.get(index, index)
    places = [owner, *(result for result in owners if owners[result] == owner)]
    return Conversation(tuple(conversation[at] for at in places))


def _keeper(
    conversation: Conversation,
    refused: list[Note],
    target: Target,
    signatures_from: str | None,
    edits: Edits | None,
) -> str | None:
    """A target that suffers none of these losses, found by trying the nearest first."""
    dialects = [each for each in BUILT_IN if each.family != "canonical"]
    dialects.sort(
        key=lambda each: (
            each is not target.dialect,
            each.family != target.dialect.family,
            "functions" in each.name,
        )
    )
    # Most targets already fail on the first refused message, which is far quicker to try than the whole.
    first = refused[0][1]
    exchange = None if first is None else _exchange(conversation, first)
    whole = replace(conversation, id=None)
    codes = {note[0] for note in refused}
    # Another loss in the same message may hide it: a signature goes unreported when its reasoning is lost.
    indexes = {note[1] for note in refused}

    def notes(trial: Conversation, name: str) -> list[Note]:
        return _attempt(trial, lookup(name), signatures_from, False, edits)._writer.notes

    for dialect in dialects:
        for name in (dialect.name, *(f"{dialect.name}@{variant}" for variant in dialect.variants)):
            if exchange and any(note[0] in codes for note in notes(exchange, name)):
                continue
            lost = [note for note in notes(whole, name) if note[0] in CONTENT_CODES]
            if not any(note[0] in codes or note[1] in indexes for note in lost):
                return name
    return None
