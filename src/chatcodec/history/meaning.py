"""Whether two histories mean the same, and where they do not.

Ignored: spelling, empty text, reasoning and extras, the call ids themselves (only how they pair counts),
image detail `auto`, weight 1, a total that is the sum of its parts, and a result's tool name that follows
from its call. Arguments compare as JSON with exact numbers, or as text if they are no JSON.

Content is what a model would read or learn, or a replay needs. The rest is metadata: ids, usage, model,
finish reason, artifacts, citations, cache marks, a file's name and media type, image detail, a lone
speaker's name, developer against system, chunk against message, and extras not marked as content.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from chatcodec.history.alignment import Link, align
from chatcodec.history.normal import Arguments, Json, normal_extras, normal_message, normal_part, normal_tool
from chatcodec.history.pairing import CallPlace, call_at, pair
from chatcodec.history.roles import role_of, roles_with_several_speakers
from chatcodec.history.sequences import History, messages_of
from chatcodec.model import Conversation, Extra, Message, ToolCall, ToolResult

Kind = Literal["content", "metadata"]


class Meaning(Struct, frozen=True, gc=False):
    """What one message means. Comparable and hashable.

    With `content_only`, `said` depends on that message alone, so it is the same in every window of a history.
    The other two fields depend on the neighbours: a window may cut off a result's call or a second speaker.
    """

    said: Message
    # For a result: how many messages back its call is, and which of that message's calls it is.
    answers: tuple[int, int] | None = None
    # With `content_only`: the name, if it tells speakers apart.
    speaker: str | None = None


class Difference(Struct, frozen=True):
    """One difference. `left` and `right` are the values compared, so unlike a Loss it holds text."""

    # Canonical, such as "$.messages[3].parts[1].text": in the left history, or the right one if "added".
    path: str
    kind: Kind
    change: Literal["changed", "added", "removed"]
    left: Any = None
    right: Any = None
    # Indexes of the message on each side; both None for the conversation's own fields.
    messages: Link = (None, None)


def meaning(history: History, *, content_only: bool = False) -> list[Meaning]:
    """One value for each message. Two histories' messages mean the same when these lists are equal."""
    messages = messages_of(history)
    meanings = [Meaning(normal_message(message, content_only)) for message in messages]
    if ToolResult in map(type, messages):
        for index, (owner, ordinal, name) in _answers(messages).items():
            said = meanings[index].said
            if not content_only and not said.name:
                said = replace(said, name=name or None)
            meanings[index] = Meaning(said, (index - owner, ordinal))
    if content_only and (roles := roles_with_several_speakers(messages)):
        for index, message in enumerate(messages):
            if message.name and role_of(message) in roles:
                meanings[index] = replace(meanings[index], speaker=message.name)
    return meanings


def _answers(messages: Sequence[Message]) -> dict[int, tuple[int, int, str]]:
    """For each result with a call: the call's message, its number among that message's calls, its name."""
    ordinals: dict[CallPlace, int] = {}
    answers = {}
    for index, place in pair(messages).items():
        owner, position = place
        if position and place not in ordinals:
            calls = [at for at, part in enumerate(messages[owner].parts) if type(part) is ToolCall]
            ordinals.update(((owner, at), ordinal) for ordinal, at in enumerate(calls))
        answers[index] = owner, position and ordinals[place], call_at(messages, place).name
    return answers


def _envelope(conversation: Conversation, content_only: bool) -> tuple[Any, ...]:
    return (
        None if content_only else conversation.id,
        [normal_tool(tool, content_only) for tool in conversation.tools],
        normal_extras(conversation.extras, content_only),
    )


def same_meaning(left: History, right: History, *, content_only: bool = False) -> bool:
    """Id, tool definitions and the rest of the envelope count only when both sides are Conversations."""
    ours, theirs = messages_of(left), messages_of(right)
    if len(ours) != len(theirs):
        return False
    if (
        isinstance(left, Conversation)
        and isinstance(right, Conversation)
        and _envelope(left, content_only) != _envelope(right, content_only)
    ):
        return False
    return meaning(ours, content_only=content_only) == meaning(theirs, content_only=content_only)


def differences(left: History, right: History, *, content_only: bool = False) -> list[Difference]:
    """Every difference, in order. It is empty exactly when `same_meaning` is true."""
    left, right = (side if isinstance(side, Conversation) else messages_of(side) for side in (left, right))
    if same_meaning(left, right, content_only=content_only):
        return []
    found = []
    if isinstance(left, Conversation) and isinstance(right, Conversation):
        if left.id != right.id:
            found.append(Difference("$.id", "metadata", "changed", left.id, right.id))
        found += _item_differences("$.tools", left.tools, right.tools, normal_tool)
        found += _extra_differences("$", *(normal_extras(side.extras, False) for side in (left, right)))
    found += _message_differences(messages_of(left), messages_of(right))
    return [difference for difference in found if difference.kind == "content" or not content_only]


def _message_differences(left: Sequence[Message], right: Sequence[Message]) -> Iterator[Difference]:
    whole = meaning(left), meaning(right)
    content = meaning(left, content_only=True), meaning(right, content_only=True)
    links = align(
        ([item.said for item in content[0]], [item.said for item in content[1]]),
        (list(map(role_of, left)), list(map(role_of, right))),
    )
    counterparts = dict(links)
    for link in links:
        a, b = link
        if a is None or b is None:
            yield replace(_one_sided("$.messages", link, left, right, "content"), messages=link)
            continue
        path = f"$.messages[{a}]"
        found: list[Difference] = []
        ours, theirs = content[0][a], content[1][b]
        if whole[0][a].said != whole[1][b].said or ours != theirs:
            found += _item_differences(f"{path}.parts", left[a].parts, right[b].parts, normal_part)
            said = whole[0][a].said, whole[1][b].said
            if not left[a].name and not right[b].name:
                # A tool name that was filled in differs only because the call does, which is reported.
                said = replace(said[0], name=None), replace(said[1], name=None)
            found += _field_differences(
                path,
                said,
                (replace(ours.said, name=ours.speaker), replace(theirs.said, name=theirs.speaker)),
            )
        # A message put between a call and its result is reported itself; the pair is still the same.
        our_call = ours.answers and (counterparts[a - ours.answers[0]], ours.answers[1])
        their_call = theirs.answers and (b - theirs.answers[0], theirs.answers[1])
        if our_call != their_call:
            calls = _name_call(a, ours.answers), _name_call(b, theirs.answers)
            found.append(Difference(f"{path}.call_id", "content", "changed", *calls))
        yield from (replace(difference, messages=link) for difference in found)


def _name_call(index: int, answers: tuple[int, int] | None) -> str:
    return f"answers call {answers[1] + 1} of message {index - answers[0]}" if answers else "answers no call"


def _one_sided(path: str, link: Link, left: Sequence[Any], right: Sequence[Any], kind: Kind) -> Difference:
    a, b = link
    if a is not None:
        return Difference(f"{path}[{a}]", kind, "removed", left=left[a])
    assert b is not None
    return Difference(f"{path}[{b}]", kind, "added", right=right[b])


def _item_differences(
    path: str, left: Sequence[Any], right: Sequence[Any], normal: Callable[[Any, bool], Any]
) -> Iterator[Difference]:
    """Differences between two lists of parts, or of tool definitions."""
    places = [[at for at, item in enumerate(side) if normal(item, False)] for side in (left, right)]
    ours, theirs = (
        [normal(side[at], True) for at in kept] for side, kept in zip((left, right), places, strict=True)
    )
    for x, y in align((ours, theirs), (list(map(type, ours)), list(map(type, theirs)))):
        a, b = None if x is None else places[0][x], None if y is None else places[1][y]
        if a is None or b is None:
            has_content = (x is not None and ours[x]) or (y is not None and theirs[y])
            yield _one_sided(path, (a, b), left, right, "content" if has_content else "metadata")
        else:
            whole = normal(left[a], False), normal(right[b], False)
            yield from _field_differences(
                f"{path}[{a}]", whole, (normal(left[a], True), normal(right[b], True))
            )


def _field_differences(path: str, whole: tuple[Any, Any], content: tuple[Any, Any]) -> Iterator[Difference]:
    """A field differs in content if it still differs in the content-only forms."""
    left, right = whole
    if type(left) is not type(right):
        kind: Kind = "metadata" if type(content[0]) is type(content[1]) else "content"
        yield Difference(f"{path}.type", kind, "changed", *(side.__struct_config__.tag for side in whole))
    for field in left.__struct_fields__:
        if field in ("parts", "extras") or field not in right.__struct_fields__:
            continue
        values = getattr(left, field), getattr(right, field)
        if values[0] != values[1]:
            same_content = getattr(content[0], field, None) == getattr(content[1], field, None)
            kind = "metadata" if same_content else "content"
            yield Difference(f"{path}.{field}", kind, "changed", *map(_plain, values))
    yield from _extra_differences(path, left.extras, right.extras)


def _extra_differences(path: str, left: tuple[Extra, ...], right: tuple[Extra, ...]) -> Iterator[Difference]:
    """Extras have no order, so each is named by its key in the source."""
    ours, theirs = ({(extra.dialect, extra.path): extra for extra in side} for side in (left, right))
    for key in ours | theirs:
        a, b = ours.get(key), theirs.get(key)
        if a != b:
            yield Difference(
                ".".join([path, "extras", *key[1]]),
                "content" if (a and a.content) or (b and b.content) else "metadata",
                "added" if a is None else "removed" if b is None else "changed",
                a and _plain(a.value),
                b and _plain(b.value),
            )


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, (Json, Arguments)) else value
