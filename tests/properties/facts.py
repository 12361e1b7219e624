"""What a conversation says, as a list of small facts. Each knows which loss, at which path, may take it away.

None of it comes from what a writer reports, so it can judge those reports.
"""

import re
from collections import Counter
from typing import Any, NamedTuple
from urllib.parse import unquote

from msgspec.structs import asdict

import chatcodec
from chatcodec.dialects.anthropic.blocks import plain_text_of
from chatcodec.dialects.fit_parts import is_hollow
from chatcodec.history.normal import Arguments, Json, normal_extras, normal_message, normal_part
from chatcodec.history.pairing import calls as calls_in
from chatcodec.history.pairing import pair
from chatcodec.history.removals import surviving
from chatcodec.history.roles import role_of
from chatcodec.history.signed_ids import hides_signature
from chatcodec.model import (
    AssistantChunk,
    CustomMessage,
    DecodeError,
    Media,
    OpaqueMessage,
    OpaquePart,
    Reasoning,
    Refusal,
    Removal,
    Text,
    ToolCall,
    ToolResult,
    jsontext,
)
from tests.properties.dice import tokens_in

_MESSAGE_FIELDS = {
    "id": ("message-id",),
    "name": ("name", "speaker-names"),
    "developer": ("developer-role",),
    "model": ("model-name",),
    "finish_reason": ("finish-reason",),
    "weight": ("weight",),
    "is_error": ("error-flag", "tool-error"),
}
ID_CODES = ("call-id", "generated-id", "rewritten-id", "signed-id")
# After one of these, a part may stand in another message.
REGROUPING = {"calls-split", "turns-regrouped", "system-hoisted"}


class Fact(NamedTuple):
    says: tuple[Any, ...]
    # The code and path of each loss that takes this fact away.
    lost_by: frozenset[tuple[str, str]]


class _Answered(NamedTuple):
    name: str
    said: tuple[Any, ...]
    number: int


def facts_of(conversation, codes, losses=()):
    """A substitute among `codes` makes its two forms read alike. `losses` are those of this conversation."""
    if "half-emoji" in codes:
        conversation = chatcodec.decode(_mended(chatcodec.encode(conversation, "canonical").data.decode()))
    return _Lister(conversation, codes, set(map(place_of, losses))).facts


def _mended(text):
    return re.sub(r"\\+ud83d", "\ufffd", text)


def place_of(loss):
    """A loss's code and path. The path of an extra gets its key, which the loss's detail quotes."""
    key = loss.detail.partition(" has a place for ")[2] if loss.path.endswith(".extras") else ""
    return loss.code, loss.path + _mended(key)


class _Lister:
    def __init__(self, conversation, codes, places):
        self.codes, self.places, self.facts = codes, places, []
        self.add(("conversation id", conversation.id), [("conversation-id", "$.id")])
        # Null says nothing, so a value that held NaN may be gone with it.
        self.nulled = [place for place in places if place[0] == "non-finite-number"]
        self.add_extras(conversation, "$", [])
        for number, tool in enumerate(conversation.tools):
            self.add_tool(tool, f"$.tools[{number}]")
        messages = conversation.messages
        removals = [
            ("removal", f"$.messages[{at}]") for at, each in enumerate(messages) if type(each) is Removal
        ]
        kept = surviving(messages) if places.intersection(removals) else range(len(messages))
        pairs = pair([messages[index] for index in kept])
        # Equal calls are told apart by their number.
        seen = Counter()
        numbered = {}
        for place, call in calls_in([messages[index] for index in kept]):
            seen[said := self.call(call)] += 1
            numbered[place] = _Answered(call.name, said, seen[said])
        calls = {kept[at]: numbered[place] for at, place in pairs.items()}
        for index, message in enumerate(messages):
            self.add_message(
                message, f"$.messages[{index}]", calls.get(index), [] if index in kept else removals
            )

    def add(self, says, lost_by):
        if says[-1] is not None and says[-1] is not False:
            self.facts.append(Fact(says, frozenset(lost_by)))

    def json(self, value):
        if "non-finite-number" in self.codes:
            value = jsontext.copy(value, lambda scalar: None if jsontext.is_non_finite(scalar) else scalar)
        return None if jsontext.is_blank(value) else Json(value)

    def nulled_in(self, value):
        return self.nulled if self.nulled and not jsontext.same(value, self.json([value]).value[0]) else []

    def add_extras(self, node, path, outer):
        for extra in sorted(node.extras, key=lambda extra: extra.path):
            if normal_extras((extra,), False):
                key = ".".join(key for key in extra.path if key != "$request")
                own = (
                    "extra-content" if extra.content else "unknown-key",
                    f"{path}.extras{_mended(repr(key))}",
                )
                lost_by = [*outer, own, *self.nulled_in(extra.value)]
                self.add(("extra", extra.dialect, extra.path, self.json([extra.value])), lost_by)

    def add_tool(self, tool, path):
        outer = [("tool-definitions", path)]
        if isinstance(tool, OpaquePart):
            self.add(("tool", tool.dialect, self.json(tool.value)), outer)
        else:
            self.add(("tool", tool.description or None, tool.name), outer)
            for field in ("parameters", "strict"):
                value = self.json(getattr(tool, field) or None)
                self.add(("schema", tool.name, value), [*outer, ("tool-schema", f"{path}.{field}")])
        self.add(("cache", tool.cache), [*outer, ("cache-control", f"{path}.cache")])
        self.add_extras(tool, path, outer)

    def add_message(self, message, path, call, outer):
        outer = [*outer, ("opaque-message" if type(message) is OpaqueMessage else "tool-call", path)]
        said = [
            (f"{path}.parts[{at}]", part) for at, part in enumerate(message.parts) if normal_part(part, False)
        ]
        blank = ("empty-text", f"{path}.parts")
        lost = [(_code_of(part), place) for place, part in said if _code_of(part) and not _is_blank(part)]
        # A message whose every part is reported as lost goes with them, labels and all. A result must stay.
        emptied = type(message) is not ToolResult and self.places.issuperset(lost)
        labels = [*outer, *lost, blank, ("empty-text", path)] if emptied else outer
        role = role_of(message)
        if type(message) is CustomMessage:
            lost_role = ("standard-role" if message.role == "user" else "custom-role", f"{path}.role")
            self.add(("custom role", message.role), [*labels, lost_role])
            role = "user" if lost_role in self.places else "custom"
        if not self.codes & REGROUPING:
            self.add(("message", role), labels)
        self.add(("chunk", type(message) is AssistantChunk), [*labels, ("chunk-as-message", path)])
        normal = normal_message(message, False)
        for field, codes in _MESSAGE_FIELDS.items():
            value = getattr(normal, field, None)
            lost_by = [*labels, *((code, f"{path}.{field}") for code in codes)]
            if field == "name" and type(message) is ToolResult:
                # The name of the call's tool goes without saying.
                value = None if call and value == call.name else value
                lost_by.append(("call-pairing", f"{path}.call_id"))
            self.add((field, role, value), lost_by)
        for name, count in asdict(normal.usage).items() if getattr(normal, "usage", None) else ():
            self.add(("usage", name, count), [*labels, ("usage", f"{path}.usage")])
        if type(message) is ToolResult:
            lost_by = [*outer, ("artifact", f"{path}.artifact"), *self.nulled_in(message.artifact)]
            self.add(("artifact", normal.artifact and self.json([message.artifact])), lost_by)
            self.add(
                ("call id", message.call_id), [*outer, *((code, f"{path}.call_id") for code in ID_CODES)]
            )
            answer = ("answers", _first_word(message.parts), call or "none")
            self.add(answer, [*outer, ("call-pairing", f"{path}.call_id")])
        elif type(message) is OpaqueMessage:
            self.add(("opaque", message.dialect, self.json([message.value])), outer)
        self.add_extras(message, path, labels)
        for place, part in said:
            self.add_part(part, place, role, [*outer, blank if _is_blank(part) else (_code_of(part), place)])

    def call(self, call):
        text, custom = call.arguments, call.custom
        if custom and "custom-call" in self.codes:
            text, custom = jsontext.text_of({"input": text}), False
        if not custom and not text.strip() and "blank-arguments" in self.codes:
            text = "{}"
        if not custom and "arguments" in self.codes and jsontext.parse_object(text) is None:
            text = "{}"
        if not custom and "non-finite-number" in self.codes:
            try:
                return call.name, self.json([jsontext.loads(text)])
            except DecodeError:
                pass
        return call.name, text if custom else Arguments(text)

    def add_part(self, part, path, role, outer):
        normal = normal_part(part, False)
        # A loss that depends on a part's neighbours is reported at the list.
        in_list = path.rpartition("[")[0]
        fields = {"signature": "signature", "cache": "cache-control"}
        if isinstance(part, ToolCall):
            self.add(("call", role, self.call(part)), outer)
            if not part.custom and part.args is None and part.arguments.strip():
                self.add(("no object", part.arguments), [*outer, ("arguments", in_list)])
            renamed = [("signed-id", f"{path}.id"), *((code, in_list) for code in ID_CODES)]
            self.add(("call id", part.id), [*outer, *renamed])
            if hides_signature(part):
                self.add(("second signature", part.id), [*outer, ("signature", f"{path}.id")])
        elif isinstance(part, Media):
            url = part.url and (unquote(part.url) if "url-encoded" in self.codes else part.url)
            data = plain_text_of(part) or normal.data
            data = data.replace("\ud83d", "\ufffd") if data and "half-emoji" in self.codes else data
            kind = "media" if "media-kind" in self.codes else part.kind
            self.add((kind, role, (url, data, part.file_id)), outer)
            guessed = [] if part.mime_type else [("guessed-media-type", in_list)]
            typed = [*outer, *guessed, ("media-type", f"{path}.mime_type")]
            self.add(("mime_type", part.mime_type or ""), typed)
            fields |= {"name": "file-name", "detail": "image-detail"}
        elif isinstance(part, OpaquePart):
            self.add(
                ("opaque", role, part.dialect, self.json([part.value])), [*outer, ("opaque-part", in_list)]
            )
        else:
            self.add_text(part, role, outer)
            fields |= {"id": "reasoning-id", "redacted": None}
        joined = self.codes & {"parts-joined", "empty-text"}
        owner = (role, type(part) is ToolCall and part.name, "" if joined else _first_word([part]))
        for field, code in fields.items():
            value = getattr(normal, field, None) or None
            # Blank text takes its marks with it, but a signature is content.
            around = [each for each in outer if field != "signature" or each[0] != "empty-text"]
            self.add((f"part {field}", owner, value), [*around, (code, f"{path}.{field}"), (code, in_list)])
        for number, citation in enumerate(getattr(part, "citations", ())):
            cited = [*outer, ("citation", f"{path}.citations"), ("citation", in_list)]
            for field in ("url", "title", "quote", "start", "end"):
                self.add(("citation", field, getattr(citation, field)), cited)
            self.add_extras(citation, f"{path}.citations[{number}]", cited)
        self.add_extras(part, path, outer)

    def add_text(self, part, role, outer):
        kind = Text if type(part) is Refusal and "refusal-as-text" in self.codes else type(part)
        for line in part.text.split("\n") if "parts-joined" in self.codes else [part.text]:
            placeholder = kind is Text and "empty-text" in self.codes and line.strip("\0 ") in ("", "(empty)")
            if line and not placeholder:
                self.add((kind.__name__, role, line), outer)


def _code_of(part):
    if isinstance(part, Media):
        return part.kind
    if type(part) is Reasoning:
        return "reasoning" if not is_hollow(part) else None
    return {ToolCall: "tool-call", OpaquePart: "opaque-part"}.get(type(part), "never")


def _is_blank(part):
    return isinstance(part, (Text, Refusal)) and not part.text.strip("\0 ")


def _first_word(parts):
    """What tells apart the facts of two texts."""
    return min(tokens_in([part.text for part in parts if isinstance(part, (Text, Refusal))]), default="")
