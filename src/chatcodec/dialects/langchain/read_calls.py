"""One call from the up to three copies that LangChain stores. `tool_calls` is the authority."""

import re
from collections import deque
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.langchain.blocks import arguments_of, has_item_id, with_item_id
from chatcodec.dialects.langchain.repeats import only_repeats
from chatcodec.dialects.langchain.wire import AiFields, CallChunk, ListedCall
from chatcodec.dialects.openai import calls as openai
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.spelling import fingerprint
from chatcodec.dialects.wire import Leftovers, attempt
from chatcodec.model import DecodeError, Extra, Part, Signature, ToolCall, jsontext

GEMINI_SIGNATURES = "__gemini_function_call_thought_signatures__"
ITEM_IDS = "__openai_function_call_ids__"
# Extras that quote the arguments, so that an edit of the call must void them.
_QUOTING = (("partial_json",), ("error",), ("$invalid", "error"))
_UNTIED = ""
_SIGNED_RAW = re.compile(r'"thought_signature":"[^"]').search


def read_calls(
    reader: Reader, data: AiFields, blocks: list[Part], kwargs: dict[str, Any], copies: Leftovers
) -> list[Part]:
    """The content's parts and the calls. What it uses leaves `kwargs`; what disagrees goes to `copies`."""
    if not (data.invalid_tool_calls or data.tool_call_chunks or any(kwargs.values())):
        if ToolCall not in map(type, blocks):
            # With no copy to match, a call needs only its extras tied.
            return blocks + [_tied(_read_listed(reader, call, "$listed")) for call in data.tool_calls or ()]
    if data.tool_call_chunks:
        # A chunk's `tool_calls` come from a forgiving parser, which makes cut-off arguments look whole.
        calls = [_read_listed(reader, chunk, "$chunk") for chunk in data.tool_call_chunks]
    else:
        calls = [_read_listed(reader, call, "$listed") for call in data.tool_calls or ()]
        calls += [_read_listed(reader, call, "$invalid") for call in data.invalid_tool_calls or ()]
    if kwargs.get("tool_calls"):
        raws = kwargs.pop("tool_calls")
        if (merged := _with_raw_copies(reader, calls, raws)) is None:
            copies.append((("data", "additional_kwargs", "tool_calls"), raws))
        calls = merged or calls
    if kwargs.get("function_call") and (wire := attempt(kwargs["function_call"], openai.FunctionCall)):
        raw, legacy = kwargs.pop("function_call"), openai.read_function_call(reader, wire)
        if not calls:
            calls = [_merged(reader, replace(legacy, extras=()), legacy, "$function")]
        elif _agree(calls[-1], legacy) and not legacy.extras:
            # Gemini's integration repeats its last call here.
            calls[-1] = _with_forms(reader, replace(calls[-1], arguments=legacy.arguments), "function-copy")
        else:
            copies.append((("data", "additional_kwargs", "function_call"), raw))
    parts = _in_content_order(reader, blocks, calls)
    if isinstance(item_ids := kwargs.get(ITEM_IDS), dict):
        kwargs[ITEM_IDS] = item_ids = dict(item_ids)
        parts = [_identified(reader, part, item_ids) if type(part) is ToolCall else part for part in parts]
    unused: dict[str, Any] = {}
    if isinstance(signatures := kwargs.get(GEMINI_SIGNATURES), dict):
        kwargs[GEMINI_SIGNATURES] = unused = dict(signatures)
    return [_tied(_signed(reader, part, unused)) if type(part) is ToolCall else part for part in parts]


def holds_signature(copy: Any) -> bool:
    """Whether raw calls that disagree with `tool_calls` hold a signature, which makes them content."""
    return isinstance(copy, list) and _SIGNED_RAW(jsontext.text_of(copy)) is not None


def _read_listed(reader: Reader, wire: ListedCall, copy: str) -> ToolCall:
    index = wire.index if type(wire) is CallChunk else None
    arguments = "{}" if wire.args is None and copy == "$listed" else arguments_of(wire)
    call = ToolCall(wire.name or "", arguments, wire.id or None, False, index)
    if copy == "$invalid" and (call.args is not None or not arguments.strip()):
        call = _with_forms(reader, call, "invalid")
    if wire.rest is None:
        return call
    leftovers: Leftovers = [((copy, *path), value) for path, value in wire.rest.keys]
    match wire.args:
        # JavaScript's form of a free-text call.
        case {"input": str(text), **others} if (
            not others and (("$listed", "isCustomTool"), True) in leftovers
        ):
            leftovers.remove((("$listed", "isCustomTool"), True))
            call = _with_forms(reader, replace(call, arguments=text, custom=True), "custom")
    return replace(call, extras=reader.extras(leftovers))


def _with_raw_copies(reader: Reader, calls: list[ToolCall], raws: Any) -> list[ToolCall] | None:
    """The calls with the argument text of their raw copies, or None if those disagree."""
    wires = [attempt(raw, openai.Call) for raw in raws] if isinstance(raws, list) else [None]
    try:
        copies = [openai.read_call(reader, wire) for wire in wires if wire]
    except DecodeError:
        return None
    if len(copies) != len(wires):
        return None
    if not calls:
        return [_merged(reader, replace(copy, extras=()), copy, "$raw", "raw") for copy in copies]
    waiting = _by_key(calls)
    merged = []
    for copy in copies:
        call = queue.popleft() if (queue := waiting.get(_key(copy))) else None
        if call is None or not _agree(call, copy):
            return None
        merged.append(_merged(reader, replace(call, arguments=copy.arguments), copy, "$raw", "raw"))
    return merged if len(merged) == len(calls) else None


def _in_content_order(reader: Reader, blocks: list[Part], calls: list[ToolCall]) -> list[Part]:
    """Only a copy in the content gives a call's place among text and reasoning."""
    copied = [block for block in blocks if type(block) is ToolCall]
    if not copied:
        return blocks + calls
    if copied == calls:
        return blocks
    waiting = _by_key(calls)
    listed = [
        queue.popleft() if type(block) is ToolCall and (queue := waiting.get(_key(block))) else None
        for block in blocks
    ]
    if any(type(block) is ToolCall and not entry for block, entry in zip(blocks, listed, strict=True)):
        blocks, listed = _matched_by_value(blocks, listed, calls)
    # A call without a copy keeps its place in the list: before the next call that has one, or else last.
    before: dict[int, list[ToolCall]] = {id(call): [] for call in listed if call}
    last: list[ToolCall] = []
    for call in calls:
        if id(call) in before:
            before[id(call)], last = last, []
        else:
            last.append(call)
    parts: list[Part] = []
    for block, entry in zip(blocks, listed, strict=True):
        if type(block) is not ToolCall:
            parts.append(block)
        elif entry:
            parts += [*before[id(entry)], _with_block(reader, entry, block)]
        else:
            parts.append(_with_forms(reader, block, "unlisted"))
    return [*parts, *last]


def _matched_by_value(
    blocks: list[Part], listed: list[ToolCall | None], calls: list[ToolCall]
) -> tuple[list[Part], list[ToolCall | None]]:
    """JavaScript leaves the id off some copies, and the name too, and may put two in the content."""
    claimed = set(map(id, listed))
    free: dict[tuple[str, str], deque[ToolCall]] = {}
    for call in calls:
        free.setdefault(("", _value(call)), deque())
        free.setdefault((call.name, _value(call)), deque()).extend([] if id(call) in claimed else [call])
    matched: list[tuple[Part, ToolCall | None]] = []
    for block, entry in zip(blocks, listed, strict=True):
        if type(block) is ToolCall and not entry and block.id is None:
            if queue := free.get((block.name, _value(block))):
                entry = queue.popleft()
            elif queue is not None and only_repeats(block):
                continue
        matched.append((block, entry))
    return [block for block, _ in matched], [entry for _, entry in matched]


def _value(call: ToolCall) -> str:
    return call.arguments if (arguments := call.args) is None else jsontext.text_of(arguments)


def _with_block(reader: Reader, call: ToolCall, block: ToolCall) -> ToolCall:
    forms = block.spelling.forms if block.spelling else ()
    disagreeing = []
    if block.name != call.name and block.name:
        disagreeing.append(Extra(reader.family, ("$copy", "name"), block.name, shadows=_UNTIED))
    if _same_arguments(call, block):
        # Argument text as received says more than an object does. A call with a raw copy has its own.
        if block.arguments != jsontext.text_of(block.args) and call.arguments == jsontext.text_of(call.args):
            call = replace(call, arguments=block.arguments)
    elif block.arguments.strip() not in ("", "{}"):
        disagreeing.append(Extra(reader.family, ("$copy", "arguments"), block.arguments, shadows=_UNTIED))
    if call.signature and block.signature and call.signature.value != block.signature.value:
        disagreeing.append(Extra(reader.family, ("$copy", "signature"), block.signature.value, True, _UNTIED))
    extras = (*call.extras, *block.extras, *disagreeing)
    call = replace(call, extras=extras, cache=block.cache, signature=call.signature or block.signature)
    return _with_forms(reader, call, *forms)


def _merged(reader: Reader, call: ToolCall, copy: ToolCall, prefix: str, *forms: str) -> ToolCall:
    extras = tuple(replace(extra, path=(prefix, *extra.path)) for extra in copy.extras)
    if copy.spelling and "litellm" in copy.spelling.forms:
        forms += ("litellm",)
    return _with_forms(reader, replace(call, extras=call.extras + extras, signature=copy.signature), *forms)


def _with_forms(reader: Reader, call: ToolCall, *forms: str) -> ToolCall:
    if not reader.spells:
        return call
    return replace(call, spelling=reader.spelling((*(call.spelling.forms if call.spelling else ()), *forms)))


def _signed(reader: Reader, call: ToolCall, signatures: dict[str, Any]) -> ToolCall:
    token = signatures.get(call.id) if call.id else None
    if token and isinstance(token, str):
        del signatures[call.id or ""]
        if call.signature is None or call.signature.value == token:
            return replace(call, signature=Signature(token, "google"))
        disagreeing = Extra(reader.family, ("$map", "signature"), token, True, _UNTIED)
        call = replace(call, extras=(*call.extras, disagreeing))
    return call if call.signature is None else _with_forms(reader, call, "signed-copy")


def _identified(reader: Reader, call: ToolCall, item_ids: dict[str | None, Any]) -> ToolCall:
    item_id = item_ids.get(call.id)
    if not item_id or not isinstance(item_id, str):
        return call
    if not has_item_id(call):
        call = with_item_id(call, item_id)
    elif all(extra.value != item_id for extra in call.extras):
        # The call's block has another id.
        return call
    del item_ids[call.id]
    return _with_forms(reader, call, "item-ids")


def _tied(call: ToolCall) -> ToolCall:
    if not call.extras:
        return call
    extras = [
        replace(extra, shadows=fingerprint(call))
        if extra.shadows == _UNTIED or extra.path in _QUOTING
        else extra
        for extra in call.extras
    ]
    return replace(call, extras=tuple(extras))


def _key(call: ToolCall) -> tuple[str | None, str | None]:
    return (call.id, None) if call.id else (None, call.name)


def _by_key(calls: list[ToolCall]) -> dict[tuple[str | None, str | None], deque[ToolCall]]:
    waiting: dict[tuple[str | None, str | None], deque[ToolCall]] = {}
    for call in calls:
        waiting.setdefault(_key(call), deque()).append(call)
    return waiting


def _agree(call: ToolCall, copy: ToolCall) -> bool:
    return call.name == copy.name and call.custom == copy.custom and _same_arguments(call, copy)


def _same_arguments(call: ToolCall, copy: ToolCall) -> bool:
    if call.arguments == copy.arguments:
        return True
    if (arguments := copy.args) is None:
        return False
    # Mostly they differ in white space alone.
    return jsontext.text_of(arguments) == call.arguments or jsontext.same(call.args, arguments)
