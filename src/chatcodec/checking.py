"""`check` and `repair`, with the target given by name."""

from chatcodec.dialects.registry import lookup
from chatcodec.history import checks, repairs
from chatcodec.history.findings import Finding
from chatcodec.history.repairs import Repaired
from chatcodec.history.rules import Rules
from chatcodec.history.sequences import History


def rules_of(target: str | Rules | None) -> Rules:
    if isinstance(target, str):
        return lookup(target).rules
    return target or Rules()


def check(history: History, target: str | Rules | None = None) -> list[Finding]:
    """What would get a history rejected: anywhere, and by the own rules of `target`, such as "openai"."""
    return checks.check(history, rules_of(target))


def repair(history: History, target: str | Rules | None = None) -> Repaired:
    """A copy that passes `check` for `target`, and a list of every change that it took."""
    return repairs.repair(history, rules_of(target))
