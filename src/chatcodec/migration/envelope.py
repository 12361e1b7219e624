"""What a catch-up loses of the things beside the messages, since it adds only messages."""

from collections.abc import Sequence

from chatcodec import codec
from chatcodec.dialects.registry import lookup
from chatcodec.history.normal import normal_extras, normal_tool
from chatcodec.model import LOSS_CODES, Conversation, Loss, OpaquePart, Tool

Tools = Sequence[Tool | OpaquePart]


def envelope_losses(converted: codec.Result, target: Conversation, source_form: str, to: str) -> list[Loss]:
    """`converted` is the source as a first write would give it."""
    source = converted.conversation
    losses = [
        loss for loss in converted.losses if loss.message is None and not loss.path.startswith("$.tools")
    ]
    if source.tools:
        # Either dialect may have respelled a definition.
        there = _meanings([*target.tools, *_through(source_form, target.tools)])
        losses += [
            _lacking("tool-definitions", f"$.tools[{number}]")
            for number, tool in enumerate(source.tools)
            if there.isdisjoint(_meanings([tool])) and there.isdisjoint(_meanings(_through(to, [tool])))
        ]
    if source.extras:
        kept = set(normal_extras(target.extras, content_only=False))
        written = codec.read(converted.data, to, spelling=False)[1]
        losses += [
            _lacking("extra-content" if extra.content else "unknown-key", "$.extras")
            for extra in normal_extras(written.extras, content_only=False)
            if extra not in kept
        ]
    return losses


def _lacking(code: str, path: str) -> Loss:
    detail = "the target's copy lacks this, and a catch-up adds only messages"
    return Loss(code, LOSS_CODES[code][0], None, path, detail)


def _meanings(tools: Tools) -> set[object]:
    return {normal_tool(tool, content_only=True) for tool in tools}


def _through(name: str, tools: Tools) -> Tools:
    dialect = lookup(name).dialect
    request = f"{dialect.name}@request" if "request" in dialect.variants else dialect.name
    return codec.decode(codec.encode(Conversation(tools=tuple(tools)), request, "all").data, request).tools
