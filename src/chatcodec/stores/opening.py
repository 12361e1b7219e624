"""From an address to a store: which backend, which place in it, and which layout."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from chatcodec import codec
from chatcodec.model import Message, jsontext
from chatcodec.model.errors import DecodeError, UsageError
from chatcodec.stores.address import Address, parse_address
from chatcodec.stores.base import Backend, Record, Store, StoreError
from chatcodec.stores.layout import Layout
from chatcodec.stores.registry import BACKENDS, backend_type, layouts_of, load_layout

Location = str | os.PathLike[str]

_SAMPLED = 20
_LISTED = 12


class _Candidate(NamedTuple):
    store: Store
    records: list[Record]
    # The keys of each sampled record's first message, where that is a JSON object.
    messages: list[set[str]]


_Offer = tuple[Backend[Any], list[Layout]]


@contextmanager
def open_source(
    location: Location, layout: Location | None = None, name: str | None = None, dialect: str | None = None
) -> Iterator[Store]:
    """The one store at `location` that holds conversations, read-only."""
    address = parse_address(location)
    if address.scheme in ("file", "sqlite") and not Path(address.location).exists():
        raise StoreError(f"{address}: no such file or folder")
    with ExitStack() as stack:
        offers = _connect(stack, address, layout, writable=False)
        yield _source(offers, address, name, dialect, is_chosen=layout is not None)


@contextmanager
def open_target(
    location: Location,
    to: str | None,
    layout: Location | None = None,
    name: str | None = None,
    *,
    writable: bool = True,
) -> Iterator[Store]:
    """The store at `location` for dialect `to`: the one that is there, or else one that a write creates."""
    address = parse_address(location)
    with ExitStack() as stack:
        offers = _connect(stack, address, layout, writable=writable)
        yield _target(offers, address, name, to, is_chosen=layout is not None)


def _source(
    offers: Sequence[_Offer], address: Address, name: str | None, dialect: str | None, *, is_chosen: bool
) -> Store:
    """Apart from `open_source`, whose variables would keep the samples in memory for the whole run."""
    found = [candidate for candidate in _candidates(offers, name, is_chosen=is_chosen) if candidate.records]
    if not found:
        raise StoreError(_nothing_found(address, offers, name, is_chosen=is_chosen))
    if dialect:
        found = [candidate for candidate in found if _holds(candidate, dialect)] or found
    return _only(found, address, "source")


def _target(
    offers: Sequence[_Offer], address: Address, name: str | None, to: str | None, *, is_chosen: bool
) -> Store:
    there = _candidates(offers, name, is_chosen=is_chosen)
    is_named = bool(name) or address.scheme == "file"
    suitable = [candidate for candidate in there if to is None or _holds(candidate, to, is_named=is_named)]
    if suitable:
        return _only(suitable, address, "target")
    if there and is_named:
        raise _other_dialect(address, there[0].store, to)
    if is_chosen:
        backend, (chosen,) = offers[0]
        if to is not None and not _takes(chosen, to):
            raise UsageError(f"layout {chosen.name} holds {chosen.dialect}, not {to}; leave out --to")
    elif to is None:
        raise UsageError("a new target needs --to DIALECT or --target-layout")
    else:
        backend, chosen = _default(offers, address, to)
    store = backend.new(chosen, name)
    for candidate in there:
        if candidate.store.identity == store.identity:
            raise _other_dialect(address, candidate.store, to)
    return store


def written_dialect(layout: Layout, to: str | None) -> str:
    """The dialect and variant that a run writes: the layout's, since its library reads no other."""
    if layout.dialect is None:
        if to is None:
            raise UsageError(f"layout {layout.name} holds any dialect; choose one with --to")
        return to
    if to is None or to == layout.dialect.partition("@")[0]:
        return layout.dialect
    if "@" in layout.dialect and "@" in to and to != layout.dialect:
        raise UsageError(f"layout {layout.name} holds {layout.dialect}, not {to}; leave out the variant")
    return to


def _other_dialect(address: Address, store: Store, to: str | None) -> StoreError:
    held = f"{store.layout.dialect}, not {to}" if store.layout.dialect else f"something other than {to}"
    return StoreError(f"{address}: {store.label} holds {held}; write to another place")


def _connect(stack: ExitStack, address: Address, layout: Location | None, *, writable: bool) -> list[_Offer]:
    names = [name for name, entry in BACKENDS.items() if address.scheme in entry.schemes]
    if not names:
        schemes = sorted({scheme for entry in BACKENDS.values() for scheme in entry.schemes} - {"file"})
        raise UsageError(
            f"no store has the scheme {address.scheme}; give a path, or one of {', '.join(schemes)}"
        )
    if layout is None:
        layouts = {name: layouts_of(name) for name in names}
    else:
        chosen = load_layout(layout, address)
        layouts = {chosen.backend: [chosen]}
    return [
        (stack.enter_context(backend_type(name)(address, writable=writable)), layouts[name])
        for name in layouts
    ]


def _candidates(offers: Sequence[_Offer], name: str | None, *, is_chosen: bool) -> list[_Candidate]:
    """For each place, the layouts that its structure and first messages leave."""
    places: dict[object, list[_Candidate]] = {}
    for backend, layouts in offers:
        for store in backend.find(layouts, name):
            records = list(islice(store.sample(), _SAMPLED))
            messages = [set(message) for record in records if (message := _first_message(record))]
            keys = set(store.layout.message_keys)
            if messages and not any(keys <= message for message in messages):
                continue
            # A table of log lines can have the same columns as one of messages.
            if messages or not records or is_chosen or name or store.usual_place:
                places.setdefault(store.identity, []).append(_Candidate(store, records, messages))
    return [candidate for rivals in places.values() for candidate in _best(rivals, _evidence)]


def _evidence(candidate: _Candidate) -> tuple[bool, bool]:
    store = candidate.store
    return bool(candidate.messages and store.layout.dialect), store.usual_place


def _best(candidates: list[_Candidate], rank: Callable[[_Candidate], Any]) -> list[_Candidate]:
    highest = max(map(rank, candidates))
    return [candidate for candidate in candidates if rank(candidate) == highest]


def _first_message(record: Record) -> dict[str, Any] | None:
    try:
        value = jsontext.loads(record.data)
        if isinstance(value, dict) and "messages" in value:
            value = value["messages"]
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, str):
            value = jsontext.loads(value)
    except DecodeError:
        return None
    return value if isinstance(value, dict) else None


def _takes(layout: Layout, dialect: str) -> bool:
    name = dialect.partition("@")[0]
    return layout.dialect is None or name == layout.dialect.partition("@")[0] or name in layout.default_for


def _holds(candidate: _Candidate, dialect: str, *, is_named: bool = False) -> bool:
    """A place that the user named may hold only damaged conversations; any other has to show what it is."""
    shows_nothing = not candidate.records or (is_named and not candidate.messages)
    if candidate.store.layout.dialect is not None or shows_nothing:
        return _takes(candidate.store.layout, dialect)
    histories = [_messages(record, dialect) for record in candidate.records]
    # Plain text reads alike in several dialects, so one conversation of another dialect outweighs it.
    for record, messages in zip(candidate.records, histories, strict=True):
        if messages is None and _messages(record, None):
            return False
    return all(messages == () for messages in histories) or any(
        message.parts for messages in histories for message in messages or ()
    )


def _messages(record: Record, dialect: str | None) -> tuple[Message, ...] | None:
    try:
        return tuple(codec.read(record.data, dialect, spelling=False)[1].messages)
    except DecodeError:
        return None


def _only(candidates: list[_Candidate], address: Address, side: str) -> Store:
    labels = {candidate.store.identity: candidate.store.label for candidate in candidates}
    if len(labels) > 1:
        option = f"--{side}-prefix" if address.scheme == "redis" else f"--{side}-table"
        raise UsageError(
            f"{address} has conversations in {_listed(list(labels.values()))}; "
            f"choose with {option} or --{side}-layout"
        )
    best = _best(
        candidates, lambda candidate: (candidate.store.layout.dialect is not None, candidate.store.fit)
    )
    if len(best) > 1:
        names = " and ".join(candidate.store.layout.name for candidate in best)
        raise UsageError(
            f"{address}: {best[0].store.label} fits layouts {names}; choose with --{side}-layout"
        )
    return best[0].store


def _default(offers: Sequence[_Offer], address: Address, to: str) -> tuple[Backend[Any], Layout]:
    dialect = to.partition("@")[0]
    for wanted in (f"{dialect} on {address.scheme}", dialect, "*"):
        for backend, layouts in offers:
            for layout in layouts:
                if wanted in layout.default_for and backend.offers(layout):
                    return backend, layout
    hint = "end the path in .jsonl, or in / for a folder, or " if address.scheme == "file" else ""
    raise UsageError(f"no layout is the default for {dialect} at {address}; {hint}give --target-layout")


def _nothing_found(address: Address, offers: Sequence[_Offer], name: str | None, *, is_chosen: bool) -> str:
    contents = list(dict.fromkeys(item for backend, _ in offers for item in backend.contents()))
    where = f" under {name!r}" if name else ""
    if not contents:
        return f"{address}: no conversations found{where}; it is empty"
    way_out = "describe a layout of your own with --source-layout FILE"
    if is_chosen:
        way_out = f"compare that with the names in layout {offers[0][1][0].name}"
    return f"{address}: no conversations found{where}; it has {_listed(contents)}; {way_out}"


def _listed(items: Sequence[str]) -> str:
    more = len(items) - _LISTED
    return ", ".join(items[:_LISTED]) + (f" and {more:,} more" if more > 0 else "")
