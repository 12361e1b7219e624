"""Rewrite the JSON Schema and the generated tables in docs/ and specs/: python -m scripts.regenerate"""

import re
from pathlib import Path

import chatcodec
from chatcodec.conformance import load_cases
from chatcodec.conformance.laws import all_targets
from chatcodec.dialects import registry
from chatcodec.model import LOSS_CODES
from runners.releases import RELEASES
from scripts.features import FEATURES
from scripts.schema import schema_text

ROOT = Path(__file__).parents[1]
REGION = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
LANGCHAIN4J_MINORS = {0: range(26, 37), 1: range(100)}
# Worst first.
VERDICTS = {"content": "**no**", "substitute": "altered", "metadata": "dropped"}


def table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def ticked(names):
    return ", ".join(f"`{name}`" for name in names)


def dialects():
    found = [registry.lookup(name).dialect for name in registry.names()]
    rows = [
        (f"[`{item.name}`](../specs/dialects/{item.name}.md)", item.summary, ticked(item.variants))
        for item in found
    ]
    return table(["Dialect", "What it is", "Variants"], rows)


def verdict(conversation, target):
    losses = chatcodec.encode(conversation, target, allow="all").losses
    # A legacy dialect drops the id of every call, which would hide what each probe with a call asks about.
    kinds = {loss.kind for loss in losses if loss.code != "call-id"}
    return next((word for kind, word in VERDICTS.items() if kind in kinds), "yes")


def matrix():
    """A column for each dialect, and for each variant that holds something else."""
    columns, seen = {}, set()
    for target in all_targets():
        column = [verdict(conversation, target) for conversation in FEATURES.values()]
        profile = target.partition("@")[0], *column
        if target != "canonical" and profile not in seen:
            columns[f"`{target}`"] = column
        seen.add(profile)
    return table(["", *columns], zip(FEATURES, *columns.values(), strict=True))


def releases():
    rows = [(release.library, release.version, ticked(release.runners)) for release in RELEASES]
    return table(["Library", "Release", "Loads and writes back"], rows)


def losses():
    examples = {}
    for case in load_cases():
        for target, output in case.outputs.items():
            for line in output.losses:
                examples.setdefault(line.split()[0], f"`{case.name}` to `{target}`")
    rows = [(f"`{code}`", kind, text, examples.get(code, "")) for code, (kind, text) in LOSS_CODES.items()]
    return table(["Code", "Kind", "Meaning", "Fixture"], rows)


def langchain4j_features():
    """What each release's variant holds that the one before did not, and the reverse."""
    rows, before = [], frozenset()
    for release in [f"{major}.{minor}" for major, minors in LANGCHAIN4J_MINORS.items() for minor in minors]:
        holds = registry.lookup(f"langchain4j@{release}").abilities.holds
        if holds != before:
            rows.append((release, ticked(sorted(holds - before)), ticked(sorted(before - holds))))
        before = holds
    return table(["From", "Writes", "No longer writes"], rows)


TABLES = {make.__name__: make for make in (dialects, matrix, releases, losses, langchain4j_features)}


def generated_files():
    """Each file that is generated in whole or part, with the text that it should have."""
    yield ROOT / "specs" / "canonical.schema.json", schema_text()
    for page in sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("specs/**/*.md")]):
        text = page.read_text(encoding="utf-8")
        if REGION.search(text):
            yield page, REGION.sub(lambda found: found[1] + TABLES[found[2]]() + found[3], text)


if __name__ == "__main__":
    for file, text in generated_files():
        file.write_text(text, encoding="utf-8")
