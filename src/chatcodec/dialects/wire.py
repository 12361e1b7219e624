"""Typed Structs for a dialect's JSON that drop no key.

msgspec either drops unknown keys or refuses them. Wire Structs refuse them, so input that has none is
decoded straight into them. Any other input is parsed untyped and goes through `load`, which moves
unknown keys and parts into the reserved field `rest`. Mapping code sees the same Structs either way.
"""

import re
from collections.abc import Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, final, get_args

import msgspec
from msgspec import Struct, field

from chatcodec.model import DecodeError, KeyPath

Leftovers = list[tuple[KeyPath, Any]]

_REST = "$rest"
# Where LangChain's stored shape keeps a message's fields.
_FIELDS = "data"
_fields_of = itemgetter(_FIELDS)
# `strip` looks for each unknown key in each message.
_MOST_STRIPPED = 16


if TYPE_CHECKING:
    _Sealed = Leftovers
else:
    # No JSON type, so that no input key can pose as a Rest.
    _Sealed = type("_Sealed", (), {})


class Rest(Struct, gc=False):
    """What a wire Struct has no field for."""

    keys: _Sealed
    forms: tuple[str, ...] = ()


class Wire(Struct, gc=False, forbid_unknown_fields=True, kw_only=True):
    """An object that stands for a message, a part or a tool."""

    is_inner: ClassVar[bool] = False

    rest: Rest | None = field(default=None, name=_REST)


class Inner(Wire):
    """An object inside a Wire; its unknown keys go to that Wire's `rest`, under their path."""

    is_inner = True


@final
class Unknown(Wire, tag_field="type", tag="$unknown", kw_only=True):
    """In a union, takes any object whose tag no other member has."""

    rest: Rest = field(name=_REST)

    @property
    def value(self) -> Any:
        return self.rest.keys[0][1]


W = TypeVar("W", bound=Wire)
# The Structs that a field may hold, by tag in lower case; an untagged one is under None.
Choices = dict[str | None, type[Wire]]


def load(raw: Any, kind: type[W], forms: tuple[str, ...] = ()) -> W:
    """Type a parsed object, keeping its unknown keys and the `forms` that the caller saw in `rest`."""
    leftovers: Leftovers = []
    try:
        wire = msgspec.convert(raw, kind)
    except (msgspec.ValidationError, UnicodeError):
        try:
            wire = msgspec.convert(_loosen(raw, kind, (), leftovers) if isinstance(raw, dict) else raw, kind)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise invalid(error) from None
    if leftovers or forms:
        wire.rest = Rest(leftovers, forms)
    return wire


def attempt(raw: Any, kind: type[W] | None, forms: tuple[str, ...] = ()) -> W | None:
    """Like `load`, for a place that may hold anything: None if the object is no `kind`."""
    try:
        return None if kind is None else load(raw, kind, forms)
    except DecodeError:
        return None


def invalid(error: msgspec.ValidationError | UnicodeError) -> DecodeError:
    """msgspec's error, whose path exists only in its text, as ours."""
    if isinstance(error, UnicodeError):
        # msgspec trips over half an emoji in a string or key that it was about to refuse.
        return DecodeError("a key or a value is not one that this format has", remedy="correct it")
    reason, _, place = str(error).partition(" - at `")
    path = place.removesuffix("`").replace("key` in `", "") or "$"
    if missing := re.fullmatch("Object missing required field `(.*)`", reason):
        return DecodeError("missing", f"{path}.{missing[1]}", "add the key")
    # A refused tag is quoted whole, and may be anything.
    reason = re.sub("(?s)^(Invalid (enum )?value) .*", r"\1", reason).replace("`", "")
    is_json = (
        re.search(r"got (?!(str|int|float|decimal|bool|null|array|object)$)", reason, re.IGNORECASE) is None
    )
    remedy = (
        "correct the value" if is_json else 'pass lists, dicts and text, as model_dump(mode="json") gives'
    )
    return DecodeError(reason[0].lower() + reason[1:], path, remedy)


def choices(annotation: Any) -> Choices:
    """The wire Structs that an annotation mentions."""
    tags = {kind: kind.__struct_config__.tag for kind in _structs_in(annotation)}
    return {None if tag is None else str(tag).lower(): kind for kind, tag in tags.items()}


def tag_of(raw: Any, key: str = "type") -> str:
    """An object's tag in lower case, or "" if it has none."""
    tag = raw.get(key) if isinstance(raw, dict) else None
    return tag.lower() if isinstance(tag, str) else ""


def without_nulls(written: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in written.items() if value is not None}


def _structs_in(annotation: Any) -> Iterator[type[Wire]]:
    if isinstance(annotation, type) and issubclass(annotation, Wire):
        yield annotation
    for argument in get_args(annotation):
        yield from _structs_in(argument)


class _Plans(dict[type[Wire], tuple[frozenset[str], dict[str, Choices], str | None, Any]]):
    """For each Struct: its keys, the choices for those that hold Structs, its tag's key, and its tag."""

    def __missing__(self, kind: type[Wire]) -> Any:
        fields = [each for each in msgspec.structs.fields(kind) if each.encode_name != _REST]
        config = kind.__struct_config__
        known = {each.encode_name for each in fields} | ({config.tag_field} if config.tag_field else set())
        nested = {each.encode_name: found for each in fields if (found := choices(each.type))}
        return self.setdefault(kind, (frozenset(known), nested, config.tag_field, config.tag))


_PLANS = _Plans()


def _loosen(raw: dict[str, Any], kind: type[Wire], path: KeyPath, leftovers: Leftovers) -> dict[str, Any]:
    """A copy that the strict Struct takes. The keys that it has no field for go to `leftovers`."""
    if kind is Unknown:
        leftovers.append(((), raw))
        return {"type": "$unknown", _REST: Rest(leftovers)}
    known, nested, tag_field, tag = _PLANS[kind]
    loose = {**raw}
    for key in raw:
        if key not in known:
            leftovers.append(((*path, key), loose.pop(key)))
        elif key in nested:
            value = raw[key]
            if isinstance(value, dict):
                loose[key] = _loosen_nested(value, nested[key], (*path, key), leftovers)
            elif value and isinstance(value, (list, tuple)):
                loose[key] = [
                    _loosen_nested(item, nested[key], (), []) if isinstance(item, dict) else item
                    for item in value
                ]
    if tag_field:
        loose[tag_field] = tag
    return loose


def _loosen_nested(raw: dict[str, Any], options: Choices, path: KeyPath, outer: Leftovers) -> dict[str, Any]:
    kind = options.get(None) or options.get(tag_of(raw)) or options.get("$unknown")
    if kind is None:
        return raw
    if kind.is_inner:
        return _loosen(raw, kind, path, outer)
    leftovers: Leftovers = []
    loose = _loosen(raw, kind, (), leftovers)
    if leftovers:
        loose[_REST] = Rest(leftovers)
    return loose


def top_keys_of(union: Any) -> set[str]:
    """The keys that the union's messages have a field for. Unlike `keys_of`, it reads no annotation."""
    kinds = choices(union).values()
    return {
        key
        for kind in kinds
        for key in (*kind.__struct_encode_fields__, kind.__struct_config__.tag_field)
        if key
    }


def keys_of(union: Any) -> set[str]:
    """The keys that the union's messages have a field for, at the top or in a `data` object."""
    keys: set[str] = set()
    for kind in choices(union).values():
        known, nested, _, _ = _PLANS[kind]
        keys = keys.union(known, *(_PLANS[inner][0] for inner in nested.get(_FIELDS, {}).values()))
    return keys


def strip(items: list[Any], known: frozenset[str], in_place: bool = False) -> list[Any]:
    """The messages with their unknown keys in `rest`, as deep as `keys_of` looks; odd input as it is."""
    try:
        inners = list(map(_fields_of, items)) if _FIELDS in items[0] else []
        outer_keys, inner_keys = set().union(*items) - known, set().union(*inners) - known
        if not 0 < len(outer_keys) + len(inner_keys) <= _MOST_STRIPPED:
            return items
        outer: list[tuple[str, KeyPath]] = [(key, (key,)) for key in sorted(outer_keys)]
        inner = [(key, (_FIELDS, key)) for key in sorted(inner_keys)]
        stripped = items if in_place else list(map(dict.copy, items))
        for loose in stripped:
            leftovers: Leftovers = []
            for key, path in outer:
                if key in loose:
                    leftovers.append((path, loose.pop(key)))
            if inner:
                fields = loose[_FIELDS]
                if not in_place:
                    loose[_FIELDS] = fields = dict.copy(fields)
                for key, path in inner:
                    if key in fields:
                        leftovers.append((path, fields.pop(key)))
            if leftovers:
                loose[_REST] = Rest(leftovers)
    except (TypeError, LookupError, AttributeError):
        return items
    return stripped
