"""Finding what a provider would reject."""

import re
from collections.abc import Callable, Iterator, Sequence

from chatcodec.history.findings import Finding
from chatcodec.history.opaque_calls import with_stand_ins
from chatcodec.history.pairing import call_at, calls, pair, survey
from chatcodec.history.roles import ROLES, opening_length
from chatcodec.history.rules import Rules, Shape, matcher
from chatcodec.history.selecting import opening_call
from chatcodec.history.sequences import History, messages_of
from chatcodec.history.signed_ids import signature_of
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Conversation,
    CustomMessage,
    Media,
    Message,
    OpaquePart,
    Part,
    Reasoning,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    UserMessage,
    jsontext,
)

Messages = Sequence[Message]
Findings = Iterator[Finding]

# In JSON text: an escaped backslash, a whole pair of escapes, or, captured, the escape of one half.
_HALF_ESCAPE = re.compile(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|\\u(d[89a-f][0-9a-f]{2})")


def check(history: History, rules: Rules) -> list[Finding]:
    """Every finding: those of the tool definitions, then in the order of the messages."""
    messages = messages_of(history)
    found = [finding for stage in STAGES for finding in stage(messages, rules)]
    found.sort(key=lambda finding: (finding.message, finding.part or 0))
    return [*declared_names(history.tools if isinstance(history, Conversation) else (), rules), *found]


def declared_names(tools: Sequence[Tool | OpaquePart], rules: Rules) -> Findings:
    for number, tool in enumerate(tools):
        if rules.declared_name and isinstance(tool, Tool) and not rules.declared_name.fits(tool.name):
            detail = f"the name of tool {_label(tool.name, None)} must be {rules.declared_name}"
            yield Finding("declared-name", None, number, detail)


def _label(name: str | None, id: str | None) -> str:
    return " ".join(filter(None, [name and name[:40], id and f"({id[:48]})"])) or "without a name"


def _call(call: ToolCall) -> str:
    return f"call {_label(call.name, call.id)}"


def _result(message: Message) -> str:
    assert isinstance(message, ToolResult)
    return f"result {_label(message.name, message.call_id)}"


def run_heads(messages: Messages) -> list[int]:
    """For each message, the index of the last one up to it that is no result; -1 if there is none."""
    head = -1
    return [head if type(message) is ToolResult else (head := at) for at, message in enumerate(messages)]


def _fragments(messages: Messages, _rules: Rules) -> Findings:
    for index, message in enumerate(messages):
        if type(message) is AssistantChunk and any(not call.name for call in message.tool_calls):
            yield Finding("split-call", index, None, "this chunk holds a fragment of a call")


def _exchanges(messages: Messages, rules: Rules) -> Findings:
    found = survey(messages)
    for index, (owner, _) in found.early.items():
        detail = f"{_result(messages[index])} stands before its call in message {owner}"
        yield Finding("result-before-call", index, None, detail)
    for index, place in found.unlinked.items():
        detail = f"only one of this result and {_call(call_at(messages, place))} has an id"
        yield Finding("unlinked-result", index, None, detail)
    if rules.results_follow_calls:
        heads = run_heads(messages)
        for index, (owner, _) in found.answers.items():
            if heads[index] != owner:
                detail = f"other messages stand between {_result(messages[index])} and message {owner}"
                yield Finding("result-apart", index, None, detail)
    # LangChain answers a computer call, which is opaque here, with an ordinary result.
    with_opaque = pair(with_stand_ins(messages)) if found.orphans else {}
    for index in found.orphans:
        if index not in with_opaque:
            yield Finding("orphan-result", index, None, f"{_result(messages[index])} has no call")
    for index, first in found.surplus.items():
        yield Finding("repeated-result", index, None, f"message {first} already answers this call")
    for (index, position), call in found.unanswered.items():
        if not (rules.last_call_may_be_unanswered and index == len(messages) - 1):
            yield Finding("unanswered-call", index, position, f"{_call(call)} has no result")


def _calls(messages: Messages, rules: Rules) -> Findings:
    first_uses: dict[str, int] = {}
    id_fits = matcher(rules.call_id) if rules.call_id else bool
    name_fits = rules.tool_name and matcher(rules.tool_name)
    for place, call in calls(messages):
        if call.id in first_uses:
            detail = f"{_call(call)} reuses an id from message {first_uses[call.id]}"
            yield Finding("repeated-id", *place, detail)
        elif call.id is not None:
            first_uses[call.id] = place[0]
            # Readers take an empty id for none, so it fits no target.
            if not id_fits(call.id):
                shape = rules.call_id or Shape()
                yield Finding("call-id", *place, f"the id of {_call(call)} must be {shape}")
        if not call.custom and jsontext.parse_plain_object(call.arguments) is None and call.args is None:
            yield Finding("invalid-arguments", *place, f"the arguments of {_call(call)} are no JSON object")
        if name_fits and not name_fits(call.name):
            yield Finding("tool-name", *place, f"the name of {_call(call)} must be {rules.tool_name}")


def _labels(messages: Messages, rules: Rules) -> Findings:
    names, ids = rules.speaker_name, rules.message_id
    for index, message in enumerate(messages if names or ids else ()):
        if (ids or message.name) and isinstance(message, (SystemMessage, UserMessage, AssistantMessage)):
            if names and message.name and not names.fits(message.name):
                yield Finding("speaker-name", index, None, f"a speaker's name must be {names}")
            if ids and message.id is not None and not ids.fits(message.id):
                yield Finding("message-id", index, None, f"a message's id must be {ids}")


def _signatures(messages: Messages, rules: Rules) -> Findings:
    if not (rules.signatures_from or rules.signed_reasoning):
        return
    for index, message in enumerate(messages):
        for position, part in enumerate(message.parts):
            if type(part) is Text and part.signature is None:
                continue
            provider = (signature := signature_of(part)) and signature.provider
            if provider and rules.signatures_from not in (None, provider):
                detail = f"{rules.signatures_from} cannot verify a signature from {provider}"
                yield Finding("foreign-signature", index, position, detail)
            elif rules.signed_reasoning and type(part) is Reasoning and not part.signature:
                yield Finding("unsigned-reasoning", index, position, "reasoning needs its signature")


def _reasoning_ids(messages: Messages, rules: Rules) -> Findings:
    has_sequel = False
    for index in reversed(range(len(messages) if rules.reasoning_id or rules.reasoning_needs_sequel else 0)):
        if not isinstance(message := messages[index], AssistantMessage):
            has_sequel = False
            continue
        for position, part in reversed(list(enumerate(message.parts))):
            if type(part) is not Reasoning:
                # An empty text is written as no item.
                has_sequel = has_sequel or type(part) is not Text or bool(part.text)
            elif part.id is not None and rules.reasoning_id and not rules.reasoning_id.fits(part.id):
                yield Finding("reasoning-id", index, position, f"its id must be {rules.reasoning_id}")
            elif part.id is not None and rules.reasoning_needs_sequel and not has_sequel:
                yield Finding("dangling-reasoning", index, position, "nothing follows this reasoning")


def wording(part: Part) -> str:
    """A call's arguments, with half an emoji as itself and not as an escape, or another part's text."""
    if type(part) is not ToolCall:
        return getattr(part, "text", "")
    if part.custom or "\\" not in part.arguments:
        return part.arguments
    return _HALF_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else found[0], part.arguments)


def _spellings(messages: Messages, rules: Rules) -> Findings:
    for index, message in enumerate(messages if rules.empty_field or rules.whole_characters else ()):
        if rules.empty_field and message.spelling and (key := rules.empty_field(message)):
            yield Finding("empty-field", index, None, f"the target rejects this empty {key}")
        if not rules.whole_characters:
            continue
        for position, part in enumerate(message.parts):
            text = part.text if type(part) is Text else wording(part)
            if not text.isascii() and jsontext.HALF_EMOJI.search(text):
                yield Finding("half-emoji", index, position, "half an emoji makes the request invalid JSON")


def _content(messages: Messages, rules: Rules) -> Findings:
    if not rules.needs_parts and not rules.needs_text and rules.media_roles is None:
        return
    for index, message in enumerate(messages):
        if len(parts := message.parts) == 1 and type(only := parts[0]) is Text:
            if not rules.needs_text or only.text.strip(rules.blanks):
                continue
        role = ROLES.get(type(message))
        if role in rules.needs_parts and not message.parts and not any(e.content for e in message.extras):
            yield Finding("empty-message", index, None, f"this {role} message has no content")
        no_media = role and rules.media_roles is not None and role not in rules.media_roles
        if no_media or role in rules.needs_text:
            for position, part in enumerate(message.parts):
                if type(part) is Text and role in rules.needs_text and not part.text.strip(rules.blanks):
                    yield Finding("blank-text", index, position, "this text is empty or white space")
                elif no_media and isinstance(part, Media):
                    yield Finding("misplaced-media", index, position, f"{role} messages hold no {part.kind}")


def _lengths(messages: Messages, rules: Rules) -> Findings:
    if limit := rules.max_result_length:
        for index, message in enumerate(messages):
            if type(message) is ToolResult and len(message.text) > limit:
                yield Finding("long-result", index, None, f"a result holds at most {limit:,} characters")
    if rules.max_messages and len(messages) > rules.max_messages:
        detail = f"a history holds at most {rules.max_messages:,} messages"
        yield Finding("too-many-messages", rules.max_messages, None, detail)


def _system_messages(messages: Messages, rules: Rules) -> Findings:
    if rules.system_position == "anywhere":
        return
    for index in range(opening_length(messages), len(messages)):
        if type(messages[index]) is SystemMessage and not (
            type(messages[index - 1]) in (UserMessage, ToolResult)
            and (index + 1 == len(messages) or isinstance(messages[index + 1], AssistantMessage))
        ):
            detail = "a later system message must follow a user turn and precede the reply"
            yield Finding("misplaced-system", index, None, detail)


def _opening(messages: Messages, rules: Rules) -> Findings:
    if rules.user_before_calls and (index := opening_call(messages)) is not None:
        yield Finding("opening-call", index, None, "no user message comes before this call")


def _last_turn(messages: Messages, rules: Rules) -> Findings:
    if not (rules.reasoning_opens_tool_loop or rules.signed_calls):
        return
    start = len(messages)
    # A provider gets a custom role as a user message.
    while start and type(messages[start - 1]) not in (UserMessage, CustomMessage):
        start -= 1
    replies = [at for at in range(start, len(messages)) if isinstance(messages[at], AssistantMessage)]
    if not replies:
        return
    last = next(message for message in reversed(messages) if type(message) is not SystemMessage)
    if rules.reasoning_opens_tool_loop and type(last) is ToolResult:
        kinds = list(map(type, messages[replies[0]].parts))
        if Reasoning in kinds and kinds[0] is not Reasoning:
            detail = "the turn of an open tool loop must begin with its reasoning"
            yield Finding("late-reasoning", replies[0], kinds.index(Reasoning), detail)
    for index in replies if rules.signed_calls else ():
        for position, part in enumerate(messages[index].parts):
            if type(part) is ToolCall:
                if not signature_of(part):
                    yield Finding("unsigned-call", index, position, f"{_call(part)} has no signature")
                break


def _prefill(messages: Messages, rules: Rules) -> Findings:
    if rules.trimmed_prefill and messages and isinstance(last := messages[-1], AssistantMessage):
        part = last.parts[-1] if last.parts else None
        if type(part) is Text and part.text[-1:].isspace():
            detail = "a last assistant message cannot end in white space"
            yield Finding("prefill-whitespace", len(messages) - 1, len(last.parts) - 1, detail)


# `repair` mends one stage's findings before it looks for the next one's.
STAGES: tuple[Callable[[Messages, Rules], Findings], ...] = (
    _fragments,
    _exchanges,
    _calls,
    _labels,
    _signatures,
    _content,
    _reasoning_ids,
    _system_messages,
    _opening,
    _lengths,
    _last_turn,
    _prefill,
    _spellings,
)
