"""`chatcodec check`: what would get a history rejected."""

import sys

import click

from chatcodec import checking
from chatcodec.cli import options, reading
from chatcodec.cli.status import Status
from chatcodec.cli.terminal import counted, printable, say
from chatcodec.files import Order
from chatcodec.history.findings import Finding
from chatcodec.model import jsontext


@click.command(short_help="Find what a provider would reject.")
@options.input
@reading.target
@options.source
@options.order
@reading.as_json
def check(input: str, target: str | None, source: str | None, order: Order | None, as_json: bool) -> None:
    """Find broken tool exchanges in INPUT (default: standard input).

    With --for, also find what that provider is known to reject. Exits with 1 if there are findings.
    `convert --repair` mends them.

    \b
    Examples:
      chatcodec check chats.jsonl
      chatcodec check train.jsonl --for openai@finetune --json
    """
    rules = checking.rules_of(target)
    reader = reading.Reader(input, source, order)
    total = affected = 0
    for found in filter(None, reader):
        findings = checking.check(found.conversation, rules)
        total += len(findings)
        affected += bool(findings)
        for finding in findings:
            click.echo(_json(found, finding) if as_json else printable(f"{found.place}: {finding}"))
    checked = counted(reader.read, "conversation")
    unread = f"; {reader.failed:,} could not be read" if reader.failed else ""
    if total:
        say(f"{counted(total, 'finding')} in {affected:,} of {checked}{unread}; convert --repair mends them")
    else:
        say(f"no findings in {checked}{unread}")
    if total or reader.failed:
        sys.exit(Status.FAILED)


def _json(found: reading.Found, finding: Finding) -> bytes:
    place = {"file": found.file, "line": found.line, "id": found.conversation.id}
    fields = {field: getattr(finding, field) for field in ("code", "message", "path", "detail", "remedy")}
    return jsontext.dumps(place | fields)
