"""The table of losses by code that ends a run."""

from collections.abc import Mapping

from chatcodec.cli.terminal import say
from chatcodec.model.losses import LOSS_CODES

_GRAVEST_FIRST = ("content", "metadata", "substitute")


def say_losses(counts: Mapping[str, int]) -> None:
    """One line for each loss code: how often, the code, its kind and what it means."""
    if not counts:
        return
    count_width = len(f"{max(counts.values()):,}")
    code_width = max(map(len, counts))
    kind_width = max(len(LOSS_CODES[code][0]) for code in counts)
    for code in sorted(counts, key=lambda code: (_GRAVEST_FIRST.index(LOSS_CODES[code][0]), code)):
        kind, meaning = LOSS_CODES[code]
        say(f"  {counts[code]:>{count_width},}  {code:<{code_width}}  {kind:<{kind_width}}  {meaning}")


def say_changes(counts: Mapping[str, int]) -> None:
    """One line for what the editing options did."""
    if counts:
        say("changed on request: " + ", ".join(f"{counts[code]:,} {code}" for code in sorted(counts)))
