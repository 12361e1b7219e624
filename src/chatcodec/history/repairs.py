"""Mending what `check` finds, keeping as much as can be kept."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from chatcodec.history.checks import STAGES, declared_names, run_heads, wording
from chatcodec.history.draft import Draft
from chatcodec.history.findings import Change, Finding
from chatcodec.history.normal import normal_message
from chatcodec.history.pairing import CallIds, CallPlace, Survey, call_at, calls, survey
from chatcodec.history.roles import opening_length, role_of
from chatcodec.history.rules import Rules, Shape
from chatcodec.history.selecting import latest
from chatcodec.history.sequences import History
from chatcodec.history.signed_ids import bare_ids, hides_signature, with_new_id
from chatcodec.history.tool_names import renamed_choice, renamed_tool
from chatcodec.model import (
    AssistantMessage,
    ChatcodecError,
    Conversation,
    Reasoning,
    Signature,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    UserMessage,
    jsontext,
)

NO_RESULT = "No result was recorded for this call."
# Gemini accepts this in place of a signature, for calls that it did not make.
_PLACEHOLDER_SIGNATURE = "skip_thought_signature_validator"
# One mend can call for another, as when leaving out reasoning empties a message; the chains are short.
_MAX_ROUNDS = 20


class Repaired(NamedTuple):
    conversation: Conversation
    changes: list[Change]


def repair(history: History, rules: Rules) -> Repaired:
    draft = Draft(history)
    repair_draft(draft, rules)
    return Repaired(*draft.finish())


def repair_draft(draft: Draft, rules: Rules) -> None:
    if any(declared_names(draft.tools, rules)):
        _Mender(draft, rules).mend_declared_names()
        draft.commit()
    for _ in range(_MAX_ROUNDS):
        clean = True
        for stage in STAGES:
            if findings := list(stage(draft.messages, rules)):
                clean = False
                _Mender(draft, rules).mend(findings)
                draft.commit()
        if clean:
            return
    raise ChatcodecError("the target's rules contradict each other for this history; mend it by hand")


class _Mender:
    """Mends the findings of one stage. Each code has the method of its name, which says what it did."""

    def __init__(self, draft: Draft, rules: Rules) -> None:
        self.draft = draft
        self.rules = rules
        self.messages = tuple(draft.messages)
        self._made_calls: dict[int, list[ToolCall]] = {}
        self._new_names: dict[tuple[Shape, str], str] = {}

    def mend(self, findings: list[Finding]) -> None:
        if findings[0].code == "split-call":
            self.draft.merge_chunks("split-call", {finding.message or 0 for finding in findings})
            return
        for finding in findings:
            lost = len(self.draft.losses)
            method: Callable[[int, int], str] = getattr(self, finding.code.replace("-", "_"))
            detail = method(finding.message or 0, finding.part or 0)
            self.draft.note(finding.code, finding.message, detail, lossy=len(self.draft.losses) > lost)
        for index, made in self._made_calls.items():
            self.draft.insert(self._heads[index], AssistantMessage(tuple(made)), index)
        if self.rules.tool_name:
            self._rename_definitions(self.rules.tool_name)

    def mend_declared_names(self) -> None:
        """A tool's calls, its results and the request's choice of tool follow its definition."""
        shape = self.rules.declared_name
        assert shape is not None
        for tool in self.draft.tools:
            if isinstance(tool, Tool) and not shape.fits(tool.name):
                self.draft.note("declared-name", None, f"renamed a tool to {self._rename(tool.name, shape)}")
        self._rename_definitions(shape)
        for place, call in calls(self.messages):
            if name := self._new_names.get((shape, call.name)):
                self.draft.note("tool-name", place[0], self._rename_call(place, name))

    def _rename_definitions(self, shape: Shape) -> None:
        names = {old: new for (each, old), new in self._new_names.items() if each == shape}
        self.draft.tools = tuple(renamed_tool(tool, names) for tool in self.draft.tools)
        self.draft.extras = tuple(renamed_choice(extra, names) for extra in self.draft.extras)

    @cached_property
    def _survey(self) -> Survey:
        return survey(self.messages)

    @cached_property
    def _results(self) -> dict[CallPlace, int]:
        return {place: index for index, place in self._survey.answers.items()}

    @cached_property
    def _heads(self) -> list[int]:
        return run_heads(self.messages)

    @cached_property
    def _run_ends(self) -> dict[int, int]:
        """For each message that is no result, the last of the results directly after it, or itself."""
        return {head: index for index, head in enumerate(self._heads)}

    @cached_property
    def _exchange_ends(self) -> dict[int, int]:
        """Where a message's further results go: after those it has, as calls without ids pair in order."""
        ends = dict(self._run_ends)
        latest_reply = None
        for index, message in enumerate(() if self.rules.results_follow_calls else self.messages):
            if isinstance(message, AssistantMessage):
                latest_reply = index
            elif (place := self._survey.answers.get(index)) and place[0] == latest_reply:
                ends[place[0]] = max(index, ends[place[0]])
        return ends

    @cached_property
    def _ids(self) -> CallIds:
        return CallIds(self.messages)

    @cached_property
    def _bare_ids(self) -> dict[str, str]:
        return bare_ids(self.messages, lambda _: False)

    @cached_property
    def _names_in_use(self) -> set[str | None]:
        names = {message.name for message in self.messages} | {call.name for _, call in calls(self.messages)}
        return names | {tool.name for tool in self.draft.tools if isinstance(tool, Tool)}

    def _result(self, index: int) -> ToolResult:
        result = self.messages[index]
        assert isinstance(result, ToolResult)
        return result

    def result_before_call(self, index: int, _: int) -> str:
        self.draft.move(index, self._exchange_ends[self._survey.early[index][0]])
        return "moved the result after its call"

    def result_apart(self, index: int, _: int) -> str:
        self.draft.move(index, self._exchange_ends[self._survey.answers[index][0]])
        return "moved the result directly after its call"

    def unlinked_result(self, index: int, _: int) -> str:
        place = self._survey.unlinked[index]
        call_id = call_at(self.messages, place).id or self._result(index).call_id
        self.draft.edit(index, call_id=call_id)
        self.draft.edit_part(*place, id=call_id)
        return "gave the result and its call the same id"

    def orphan_result(self, index: int, _: int) -> str:
        # As a user message the tool's output would gain the user's authority, so it stays a result.
        result = self._result(index)
        self._put_call_before(index, ToolCall(result.name or "unknown", id=result.call_id))
        return "put a call without arguments before the result"

    def repeated_result(self, index: int, _: int) -> str:
        first = self._survey.surplus[index]
        same_run = self._heads[index] == self._heads[first]
        if same_run and normal_message(self.messages[index], True) == normal_message(
            self.messages[first], True
        ):
            self.draft.drop(index)
            return "dropped a copy of the result"
        call = call_at(self.messages, self._survey.answers[first])
        name = self.messages[index].name or call.name
        arguments = call.arguments if same_run and name == call.name and not call.custom else "{}"
        call_id = self._new_id(call)
        self._put_call_before(index, ToolCall(name, arguments, call_id))
        self.draft.edit(index, call_id=call_id)
        return "gave the further result a call of its own"

    def _put_call_before(self, index: int, call: ToolCall) -> None:
        head = self._heads[index]
        if head >= 0 and isinstance(self.messages[head], AssistantMessage):
            self.draft.parts(head).append(call)
            if call.id is None:
                # A legacy spelling has room for one call.
                self.draft.edit(head, spelling=None)
        else:
            self._made_calls.setdefault(head + 1, []).append(call)

    def unanswered_call(self, index: int, position: int) -> str:
        call = call_at(self.messages, (index, position))
        name = None if call.id else call.name
        result = ToolResult((Text(NO_RESULT),), name=name, call_id=call.id, is_error=True)
        self.draft.insert(self._exchange_ends[index], result, index)
        return "added a result which says that none was recorded"

    def _new_id(self, call: ToolCall) -> str:
        shape = self.rules.call_id
        while True:
            call_id = self._ids.make(call.name, call.arguments)
            if shape and not shape.fits(call_id):
                call_id = shape.fit(_digest(call_id, 32))
            if call_id not in self._ids.taken:
                return call_id

    def call_id(self, index: int, position: int) -> str:
        return self._give_id(index, position, self._new_id(call_at(self.messages, (index, position))))

    repeated_id = call_id

    def _give_id(self, index: int, position: int, call_id: str) -> str:
        call = call_at(self.messages, (index, position))
        if hides_signature(call):
            self.draft.lose("signature", index)
        self.draft.parts(index)[position] = with_new_id(call, call_id)
        if (index, position) in self._results:
            self.draft.edit(self._results[index, position], call_id=call_id)
        return f"gave the call and its result the id {call_id}"

    def invalid_arguments(self, index: int, position: int) -> str:
        text = call_at(self.messages, (index, position)).arguments
        if not text.strip():
            self.draft.edit_part(index, position, arguments="{}")
            return "wrote {} for the blank arguments"
        self.draft.edit_part(index, position, arguments=jsontext.dumps({"invalid_arguments": text}).decode())
        return 'kept the text of the arguments under the key "invalid_arguments"'

    def _rename(self, name: str, shape: Shape | None) -> str:
        """The same new name each time, and never one that somebody else has."""
        assert shape is not None
        if (shape, name) not in self._new_names:
            new = shape.fit(name or "unknown")
            if name and (new in self._names_in_use or not new.strip("_")):
                new = shape.fit(name, f"_{_digest(name, 6)}")
            self._names_in_use.add(new)
            self._new_names[shape, name] = new
        return self._new_names[shape, name]

    def tool_name(self, index: int, position: int) -> str:
        name = self._rename(call_at(self.messages, (index, position)).name, self.rules.tool_name)
        return self._rename_call((index, position), name)

    def _rename_call(self, place: CallPlace, name: str) -> str:
        self.draft.edit_part(*place, name=name)
        result = self._results.get(place)
        if result is not None and self.messages[result].name:
            self.draft.edit(result, name=name)
        return f"renamed the tool to {name}"

    def speaker_name(self, index: int, _: int) -> str:
        self.draft.edit(index, name=self._rename(self.messages[index].name or "", self.rules.speaker_name))
        return "respelled the speaker's name"

    def message_id(self, index: int, _: int) -> str:
        self.draft.edit(index, id=None)
        return "left out the message's id"

    def reasoning_id(self, index: int, position: int) -> str:
        self.draft.edit_part(index, position, id=None)
        return "left out the reasoning's id"

    dangling_reasoning = reasoning_id

    def foreign_signature(self, index: int, position: int) -> str:
        part = self.messages[index].parts[position]
        if type(part) is Reasoning and not part.text:
            return self.unsigned_reasoning(index, position)
        done = "left out the signature"
        if type(part) is ToolCall and part.id in self._bare_ids:
            done += f", and {self._give_id(index, position, self._bare_ids[part.id])}"
        self.draft.lose("signature", index)
        self.draft.edit_part(index, position, signature=None)
        return done

    def unsigned_reasoning(self, index: int, position: int) -> str:
        part = self.messages[index].parts[position]
        assert isinstance(part, Reasoning)
        if part.text or part.signature:
            self.draft.lose("reasoning", index)
        self.draft.parts(index)[position] = None
        return "left out the reasoning"

    def blank_text(self, index: int, position: int) -> str:
        parts = self.draft.parts(index)
        part = self.messages[index].parts[position]
        if not part.signature and (position + 1 < len(parts) or any(parts[:position])):
            parts[position] = None
            return "left out the blank text"
        self.draft.edit_part(index, position, text="(empty)")
        return "wrote (empty) for the blank text"

    def empty_message(self, index: int, _: int) -> str:
        if type(self.messages[index]) is ToolResult:
            self.draft.parts(index).append(Text("(empty)"))
            return "wrote (empty) for the result"
        self.draft.drop(index)
        return "left out the empty message"

    def empty_field(self, index: int, _: int) -> str:
        spelling = self.messages[index].spelling
        assert spelling is not None
        self.draft.edit(index, spelling=replace(spelling, patches=()))
        return "wrote the message without the empty value"

    def half_emoji(self, index: int, position: int) -> str:
        part = self.messages[index].parts[position]
        field = "arguments" if type(part) is ToolCall else "text"
        text = jsontext.HALF_EMOJI.sub("\ufffd", wording(part))
        self.draft.edit_part(index, position, **{field: text})
        return "wrote U+FFFD for half an emoji"

    def misplaced_media(self, index: int, position: int) -> str:
        message = self.messages[index]
        self.draft.parts(index)[position] = Text("(attached below)")
        carrier = UserMessage(
            (Text(f"Attachment of the {role_of(message)} message above:"), message.parts[position])
        )
        self.draft.insert(self._run_ends[self._heads[index]], carrier, index)
        return "moved the media to a user message after it"

    def long_result(self, index: int, _: int) -> str:
        self.draft.lose("over-limit", index)
        message = self.messages[index]
        text = Text(message.text[: self.rules.max_result_length])
        self.draft.edit(index, parts=(text, *(part for part in message.parts if type(part) is not Text)))
        return "cut the result short"

    def too_many_messages(self, index: int, _: int) -> str:
        self.draft.lose("over-limit", index)
        limit = (self.rules.max_messages or 0) - self.rules.user_before_calls
        return f"left out the {len(self.draft.keep(latest(self.messages, limit))):,} oldest messages"

    @cached_property
    def _opening_end(self) -> int:
        return opening_length(self.messages) - 1

    def misplaced_system(self, index: int, _: int) -> str:
        self.draft.move(index, self._opening_end)
        return "moved the system message to the start"

    def opening_call(self, index: int, _: int) -> str:
        self.draft.insert(self._opening_end, UserMessage((Text("(continued)"),)), index)
        return "began with the user message (continued)"

    def late_reasoning(self, index: int, position: int) -> str:
        parts = self.draft.parts(index)
        parts.insert(0, parts.pop(position))
        return "moved the reasoning to the front"

    def unsigned_call(self, index: int, position: int) -> str:
        signature = Signature(_PLACEHOLDER_SIGNATURE, self.rules.signatures_from)
        self.draft.edit_part(index, position, signature=signature)
        return "gave the call the placeholder signature"

    def prefill_whitespace(self, index: int, position: int) -> str:
        part = self.messages[index].parts[position]
        assert isinstance(part, Text)
        self.draft.edit_part(index, position, text=part.text.rstrip())
        return "stripped the white space at the end"


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]
