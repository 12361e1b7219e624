"""`chatcodec diff`: the differences in meaning between two files of histories."""

import sys
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator
from decimal import Decimal
from itertools import zip_longest
from typing import Any, get_args

import click
import msgspec

from chatcodec.cli import reading
from chatcodec.cli.reading import Found, Reader
from chatcodec.cli.screen import Screen, Span, one_line
from chatcodec.cli.status import Status
from chatcodec.cli.terminal import counted, say
from chatcodec.cli.values import INPUT, NAME
from chatcodec.dialects.spelling import unspelled
from chatcodec.files import Order
from chatcodec.history.meaning import Difference, differences
from chatcodec.history.transcript import describe_part, transcript
from chatcodec.model import Conversation, Message, Node, Part, jsontext

# Characters shown on each side of what differs, and of what differs.
_CONTEXT = 30
_MAX_CHARACTERS = 300
_ORDERS = click.Choice(get_args(Order))


@click.command(short_help="Compare two histories by meaning.")
@click.argument("a", type=INPUT)
@click.argument("b", type=INPUT)
@click.option("--content-only", is_flag=True, help="Ignore metadata, such as ids, usage and model names.")
@click.option("--from-a", type=NAME, metavar="DIALECT", help="Dialect of A.  [default: detected]")
@click.option("--from-b", type=NAME, metavar="DIALECT", help="Dialect of B.  [default: detected]")
@click.option("--order-a", type=_ORDERS, help="How A lists its messages. Some Redis exports need it.")
@click.option("--order-b", type=_ORDERS, help="The same for B.")
@reading.as_json
def diff(a: str, b: str, content_only: bool, as_json: bool, **sides: Any) -> None:
    """Compare two histories by meaning, in the same dialect or in two.

    Spelling does not count, nor do call ids as long as they pair alike. Conversations are matched by id,
    or by position where they have none. Exits with 1 if there are differences.

    \b
    Examples:
      chatcodec diff before.json after.json
      chatcodec diff langchain.jsonl openai.jsonl --content-only
    """
    if a == b == "-":
        raise click.UsageError("only one of A and B can be standard input.")
    readers = Reader(a, sides["from_a"], sides["order_a"]), Reader(b, sides["from_b"], sides["order_b"])
    screen = Screen()
    kinds: Counter[str] = Counter()
    for left, right in _matched(*readers):
        found = _compare(left, right, content_only)
        if found and not as_json:
            if kinds:
                screen.write()
            screen.write((f"--- {one_line(left.place if left else a, 200)}", "bold red"))
            screen.write((f"+++ {one_line(right.place if right else b, 200)}", "bold green"))
        for difference in found:
            kinds[difference.kind] += 1
            if as_json:
                click.echo(_json(difference, left, right))
            else:
                _write(screen, difference)
    failed = sum(reader.failed for reader in readers)
    sys.stdout.flush()
    if kinds:
        total = counted(kinds.total(), "difference")
        say(f"{total}: {kinds['content']:,} in content, {kinds['metadata']:,} in metadata")
    elif not failed:
        say("same content" if content_only else "same meaning")
    if failed:
        say(f"{counted(failed, 'conversation')} could not be read")
    if kinds or failed:
        sys.exit(Status.FAILED)


def _matched(a: Reader, b: Reader) -> Iterator[tuple[Found | None, Found | None]]:
    """Read both files side by side. Only conversations that are out of step wait in memory."""
    waiting: tuple[dict[str | None, deque[Found]], ...] = ({}, {})
    for left, right in zip_longest(a, b):
        if left and right:
            ids = left.conversation.id, right.conversation.id
            in_step = ids[0] == ids[1] and not any(ids[0] in side for side in waiting)
            if in_step or None in ids or not (a.many or b.many):
                yield left, right
                continue
        for side, found in enumerate((left, right)):
            if not found:
                continue
            key = found.conversation.id
            if key is not None and (partners := waiting[1 - side].get(key)):
                yield (partners.popleft(), found) if side else (found, partners.popleft())
                if not partners:
                    del waiting[1 - side][key]
            else:
                waiting[side].setdefault(key, deque()).append(found)
    yield from ((found, None) for queue in waiting[0].values() for found in queue)
    yield from ((None, found) for queue in waiting[1].values() for found in queue)


def _compare(left: Found | None, right: Found | None, content_only: bool) -> list[Difference]:
    if left and right:
        return differences(left.conversation, right.conversation, content_only=content_only)
    sides = left and left.conversation, right and right.conversation
    return [Difference("$", "content", "removed" if left else "added", *sides)]


def _json(difference: Difference, left: Found | None, right: Found | None) -> bytes:
    either = left or right
    record = {
        "id": either and either.conversation.id,
        "lines": [left and left.line, right and right.line],
        "path": difference.path,
        "kind": difference.kind,
        "change": difference.change,
        "a": _builtins(difference.left),
        "b": _builtins(difference.right),
    }
    return jsontext.dumps(record)


def _builtins(value: Any) -> Any:
    value = unspelled(value) if isinstance(value, Node) else value
    return msgspec.to_builtins(value, builtin_types=(Decimal,), enc_hook=lambda json: json.value)


def _describe(value: Any) -> str:
    if isinstance(value, Conversation):
        return f"a conversation of {counted(len(value), 'message')}"
    if isinstance(value, Message):
        return transcript([value])
    if isinstance(value, Part):
        return describe_part(value)
    if value is None:
        return "(none)"
    return value if isinstance(value, str) else jsontext.dumps(_builtins(value)).decode()


def _write(screen: Screen, difference: Difference) -> None:
    a, b = difference.messages
    notes: list[str] = [difference.kind]
    if a is not None and b is not None and a != b:
        notes.append(f"message {b} in B")
    screen.write()
    screen.write((one_line(difference.path, 200), "bold"), ("".join(f" · {note}" for note in notes), "dim"))
    old, new = _describe(difference.left), _describe(difference.right)
    head = tail = 0
    if difference.left is not None and difference.right is not None:
        head = _common_length(old, new)
        tail = _common_length(old[head:][::-1], new[head:][::-1])
    alike = _look(old) == _look(new)
    if difference.change != "added":
        screen.write(*_excerpt(old, head, tail, "red", alike), margin=("- ", "red"))
    if difference.change != "removed":
        screen.write(*_excerpt(new, head, tail, "green", alike), margin=("+ ", "green"))


def _common_length(a: str, b: str) -> int:
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _look(text: str) -> str:
    """What a reader sees of a text: no white space or invisible marks, nor how accents are built."""
    return "".join(filter(str.isprintable, unicodedata.normalize("NFC", text))).replace(" ", "")


def _excerpt(text: str, head: int, tail: int, colour: str, escaped: bool) -> list[Span]:
    """What lies between the common `head` and `tail`, with a little of each."""
    before, middle, after = text[:head], text[head : len(text) - tail], text[len(text) - tail :]
    if len(middle) > _MAX_CHARACTERS:
        middle, after = middle[:_MAX_CHARACTERS] + "…", ""
    if escaped or middle.isspace():
        # Or both sides would look the same.
        middle = ascii(middle)[1:-1].replace(" ", "␣")
    return [
        (before if len(before) <= _CONTEXT else "…" + before[-_CONTEXT:], colour),
        (middle, f"bold {colour}" + (" underline" if head or tail else "")),
        (after if len(after) <= _CONTEXT else after[:_CONTEXT] + "…", colour),
    ]
