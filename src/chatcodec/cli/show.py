"""`chatcodec show`: a history as a transcript, with calls beside their results and problems marked."""

import sys

import click

from chatcodec import checking
from chatcodec.cli import options, reading
from chatcodec.cli.screen import Screen, Span, one_line
from chatcodec.cli.status import Status
from chatcodec.cli.terminal import counted
from chatcodec.files import Order
from chatcodec.history.checks import run_heads
from chatcodec.history.findings import Finding
from chatcodec.history.pairing import CallPlace, call_at, pair
from chatcodec.history.roles import ROLES
from chatcodec.history.rules import Rules
from chatcodec.history.transcript import describe_message, describe_part, speaker_role
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    ChatcodecError,
    CustomMessage,
    Message,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
)

_COLOURS = {"system": "blue", "user": "green", "assistant": "cyan", "tool": "yellow"}
# Arguments, results and reasoning are cut at these lengths without --full.
_MAX_CHARACTERS = 600
_MAX_LINES = 8


@click.command(short_help="Print histories of any dialect as readable transcripts.")
@options.input
@click.option("--id", "only", metavar="ID", help="Show only the conversation with this id.")
@click.option("--full", is_flag=True, help="Do not shorten long arguments, results and reasoning.")
@reading.target
@options.source
@options.order
def show(
    input: str, only: str | None, full: bool, target: str | None, source: str | None, order: Order | None
) -> None:
    """Print the conversations in INPUT (default: standard input) as readable transcripts.

    \b
    Examples:
      chatcodec show chat.json
      chatcodec show chats.jsonl --id s1 --for openai
    """
    rules = checking.rules_of(target)
    reader = reading.Reader(input, source, order)
    screen = Screen()
    shown = 0
    for found in filter(None, reader):
        if only in (None, found.conversation.id):
            if shown:
                screen.write()
            shown += 1
            _Transcript(screen, found, rules, full).write()
    if only is not None and not shown:
        raise ChatcodecError(f"{input}: no conversation has the id {only!r}")
    if reader.failed:
        sys.exit(Status.FAILED)


class _Transcript:
    """Whatever a message says stands behind a bar, so that it cannot pass for a heading or a finding."""

    def __init__(self, screen: Screen, found: reading.Found, rules: Rules, full: bool) -> None:
        self._screen, self._found, self._full = screen, found, full
        self._messages = messages = found.conversation.messages
        self._digits = len(str(max(len(messages) - 1, 0)))
        self._indent = " " * (self._digits + 1)
        self._pairs = pair(messages)
        # A result that stands apart from its call is shown where it stands.
        heads = run_heads(messages)
        self._beside: dict[CallPlace, list[int]] = {}
        for index, place in self._pairs.items():
            if heads[index] == place[0]:
                self._beside.setdefault(place, []).append(index)
        self._findings: dict[tuple[int | None, int | None], list[Finding]] = {}
        for finding in checking.check(found.conversation, rules):
            self._findings.setdefault((finding.message, finding.part), []).append(finding)

    def write(self) -> None:
        conversation = self._found.conversation
        facts = [self._found.dialect, counted(len(conversation), "message")]
        if conversation.tools:
            facts.append(counted(len(conversation.tools), "tool"))
        problems = sum(map(len, self._findings.values()))
        self._screen.write(
            (one_line(self._found.place, 200), "bold"),
            (f" · {' · '.join(facts)}", "dim"),
            (f" · {counted(problems, 'problem')}" if problems else "", "bold red"),
        )
        for position in range(len(conversation.tools)):
            self._write_findings(None, position, "")
        nested = {index for indexes in self._beside.values() for index in indexes}
        for index, message in enumerate(self._messages):
            if index not in nested:
                self._screen.write()
                self._write_heading(index, message)
                self._write_body(index, self._indent)

    def _write_heading(self, index: int, message: Message) -> None:
        name = message.name
        if not name and index in self._pairs:
            name = call_at(self._messages, self._pairs[index]).name
        self._screen.write(
            (one_line(speaker_role(message)), f"bold {_colour(message)}"),
            (f" {one_line(name)}" if name else "", "bold"),
            ("".join(f" · {one_line(fact)}" for fact in _facts(message) if fact), "dim"),
            margin=(self._indent, ""),
            first=(f"{index:>{self._digits}} ", "dim"),
        )

    def _write_body(self, index: int, indent: str) -> None:
        message = self._messages[index]
        bar = (f"{indent}│ ", _colour(message))
        is_result = type(message) is ToolResult
        notes = describe_message(message)
        if not notes and not any(type(part) is not Text or part.text for part in message.parts):
            notes = ["[empty]"]
        for note in notes:
            self._screen.write((one_line(note, 200), "red" if note == "[error]" else "dim"), margin=bar)
        for position, part in enumerate(message.parts):
            if type(part) is ToolCall:
                self._write_call((index, position), part)
                continue
            if type(part) is Text:
                if part.text:
                    self._screen.write(*self._shortened(part.text, "", is_result), margin=bar)
            else:
                style = "dim italic" if type(part) is Reasoning else "blue"
                self._screen.write(*self._shortened(describe_part(part), style), margin=bar)
            self._write_findings(index, position, indent)
        self._write_findings(index, None, indent)

    def _write_call(self, place: CallPlace, call: ToolCall) -> None:
        self._screen.write(
            (one_line(call.name), "bold yellow"),
            (" ", ""),
            *self._shortened(call.arguments, ""),
            (f" · {one_line(call.id)}" if call.id else "", "dim"),
            margin=(f"{self._indent}│ ", "yellow"),
            first=(f"{self._indent}→ ", "bold yellow"),
        )
        self._write_findings(*place, f"{self._indent}  ")
        for index in self._beside.get(place, ()):
            self._screen.write((f"← {index} ", "dim"), ("result", "yellow"), margin=(f"{self._indent}  ", ""))
            self._write_body(index, f"{self._indent}  ")

    def _write_findings(self, index: int | None, position: int | None, indent: str) -> None:
        for finding in self._findings.get((index, position), ()):
            spans = (finding.code, "bold red"), (f": {one_line(finding.detail, 200)}", "red")
            self._screen.write(*spans, margin=(f"{indent}  ", ""), first=(f"{indent}✗ ", "bold red"))

    def _shortened(self, text: str, style: str, shorten: bool = True) -> list[Span]:
        if self._full or not shorten:
            return [(text, style)]
        start = "\n".join(text[:_MAX_CHARACTERS].split("\n")[:_MAX_LINES])
        rest = len(text.rstrip()) - len(start)
        return [(start, style), (f" … {counted(rest, 'more character')}" if rest > 0 else "", "dim")]


def _colour(message: Message) -> str:
    return _COLOURS.get(ROLES.get(type(message), ""), "magenta")


def _facts(message: Message) -> list[str | None]:
    if isinstance(message, AssistantMessage):
        usage = message.usage
        tokens = usage and (usage.total_tokens or (usage.input_tokens or 0) + (usage.output_tokens or 0))
        ordinary_end = (message.finish_reason or "").lower() in ("stop", "end_turn", "tool_calls", "tool_use")
        return [
            "chunk" if type(message) is AssistantChunk else None,
            message.model,
            counted(tokens, "token") if tokens else None,
            None if ordinary_end else message.finish_reason,
            None if message.weight in (None, 1) else f"weight {message.weight}",
        ]
    if type(message) is ToolResult:
        return [message.call_id]
    return ["custom role"] if type(message) is CustomMessage else []
