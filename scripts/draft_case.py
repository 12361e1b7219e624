"""Print a draft fixture: python scripts/draft_case.py NAME INPUT_FILE TARGET...

The draft shows what chatcodec does today. Check each line against the format before it becomes a fixture.
"""

import sys
import textwrap
from pathlib import Path

import chatcodec
from chatcodec.conformance import Case
from chatcodec.conformance.laws import canonical_text, loss_lines
from chatcodec.model import jsontext


def laid_out(value, top=True):
    """JSON text with one message on each line."""
    if isinstance(value, list) and len(value) > 1 and all(isinstance(item, dict) for item in value):
        return "[\n" + ",\n".join(" " + jsontext.dumps(item).decode() for item in value) + "\n]"
    if isinstance(value, dict) and top:
        return "{" + ",".join(f'"{key}":{laid_out(item, False)}' for key, item in value.items()) + "}"
    return jsontext.dumps(value).decode()


def block(key, data, indent):
    # YAML takes U+2028 for a line break.
    text = laid_out(jsontext.loads(data)).replace("\u2028", "\\u2028")
    return textwrap.indent(f"{key}: |\n" + textwrap.indent(text, "  "), " " * indent)


def expectations(case, targets):
    yield block("canonical", canonical_text(case), 4)
    if targets:
        yield "    outputs:"
    for target in targets:
        result = chatcodec.convert(case.data, target, case.dialect, allow="all")
        yield f"      {target}:"
        yield block("json", result.data, 8)
        if result.losses:
            yield "        losses:"
            yield from (f"          - {line}" for line in loss_lines(result.losses))


if __name__ == "__main__":
    name, file, *targets = sys.argv[1:]
    data = Path(file).read_bytes()
    print(f"  - name: {name}\n    about:\n    origin:\n    dialect: {chatcodec.detect(data)}")
    print(block("input", data, 4), *expectations(Case(name=name, input_file=file), targets), sep="\n")
