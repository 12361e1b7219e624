"""Small differences between a source and what its dialect's writer gives, found and put back.

Readers name the large choices as forms. The many small ones (null against absent, a default left out,
a role's letter case) are found by writing the message that was just read and comparing.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from chatcodec.history.nodes import rebuilt
from chatcodec.model import Extra, KeyPath, Node, Patch, Text, jsontext
from chatcodec.model.jsontext import is_blank
from chatcodec.model.messages import BaseMessage

N = TypeVar("N", bound=Node)
_Path = tuple[str | int, ...]
_ABSENT: Any = object()
_without_spelling = partial(replace, spelling=None)
_without_pockets = partial(replace, spelling=None, extras=())


def digest(value: Any) -> str:
    return hashlib.blake2b(jsontext.dumps(value), digest_size=6).hexdigest()


def fingerprint(node: Node) -> str:
    """A digest of what a node says, without its pockets."""
    return digest(jsontext.as_builtins(rebuilt(node, _without_pockets)))


def shadowing(node: N, dialect: str, path: KeyPath, value: Any, content: bool = False) -> N:
    """The node with a disagreeing copy of itself as an extra, which an edit of the node voids."""
    extra = Extra(dialect, path, jsontext.copy(value), content, fingerprint(node))
    return replace(node, extras=(*node.extras, extra))


def unspelled(node: N) -> N:
    """The node with no spelling on it or on anything in it."""
    if isinstance(node, BaseMessage) and node.spelling is None:
        for part in node.parts:
            if part.spelling or (type(part) is Text and part.citations):
                break
        else:
            return node
    return rebuilt(node, _without_spelling)


def find_patches(written: Any, source: Any) -> tuple[Patch, ...]:
    """The patches that turn `written` into `source`."""
    guards = _Guards(written)
    patches = []
    for path, value in _differences(written, source, ()):
        patch = Patch(path, absent=True) if value is _ABSENT else Patch(path, jsontext.copy(value))
        patches.append(replace(patch, guard=guards.of(patch, *guards.locate(path))))
    return tuple(patches)


def apply_patches(written: Any, patches: tuple[Patch, ...], fresh: Callable[[Any], Any]) -> Any:
    """Put back the patches that no edit has voided. `fresh` copies a value for the output."""
    guards = _Guards(written)
    located = [(patch, *guards.locate(patch.path)) for patch in patches]
    for patch, parent, key in [
        each for each in located if each[1] is not None and each[0].guard == guards.of(*each)
    ]:
        if not patch.absent:
            parent[key] = fresh(patch.value)
        elif isinstance(parent, dict):
            parent.pop(key, None)
    # No reader makes a patch that changes the kind of the whole value, but an edited file may hold one.
    return guards.holder[0] if type(guards.holder[0]) is type(written) else written


def _differences(written: Any, source: Any, path: _Path) -> Iterator[tuple[_Path, Any]]:
    if isinstance(written, dict) and isinstance(source, dict):
        for key, value in source.items():
            if (mine := written.get(key, _ABSENT)) != value:
                yield from _differences(mine, value, (*path, key))
        yield from [((*path, key), _ABSENT) for key in written if key not in source]
    elif isinstance(written, list) and isinstance(source, (list, tuple)) and len(written) == len(source):
        for index, (mine, value) in enumerate(zip(written, source, strict=True)):
            if mine != value:
                yield from _differences(mine, value, (*path, index))
    elif not jsontext.same(written, source):
        yield path, source


class _Guards:
    """Digests of as much of the written value as each patch depends on."""

    def __init__(self, written: Any) -> None:
        self.holder = [written]
        self._whole: str | None = None
        self._of_missing_key: dict[int, str] = {}

    def locate(self, path: _Path) -> tuple[Any, Any]:
        """The container that a path ends in, or None if an edit took it away, and the last key."""
        parent: Any = self.holder
        key: Any = 0
        for step in path:
            parent, key = parent[key] if isinstance(parent, list) else parent.get(key), step
            in_list = isinstance(parent, list) and isinstance(key, int) and 0 <= key < len(parent)
            if not in_list and not (isinstance(parent, dict) and isinstance(key, str)):
                return None, None
        return parent, key

    def of(self, patch: Patch, parent: Any, key: Any) -> str | None:
        current = parent[key] if isinstance(parent, list) else parent.get(key)
        value = patch.value
        recased = isinstance(value, str) and isinstance(current, str) and value.lower() == current.lower()
        if not (_is_hollow(value) or recased):
            # It may repeat something that the model holds, so any edit voids it.
            self._whole = self._whole or digest(self.holder)
            return self._whole
        # An edit can move another object into a place in a list; its keys give it away.
        in_list = isinstance(parent, dict) and any(isinstance(step, int) for step in patch.path)
        if is_blank(current) and not in_list:
            return None
        if current is not None:
            return digest([current, sorted(parent) if in_list else None])
        # One object may have thousands of these.
        if id(parent) not in self._of_missing_key:
            self._of_missing_key[id(parent)] = digest([None, sorted(parent)])
        return self._of_missing_key[id(parent)]


def _is_hollow(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_hollow, value.values()))
    return value is False or is_blank(value)
