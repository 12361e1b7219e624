"""What a section is given, and the Markdown that it gives back."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

_PACKAGES = ("chatcodec", "msgspec", "langchain-core", "llm-rosetta", "pyspark")


class Run(NamedTuple):
    seed: int
    quick: bool

    def size(self, full: int) -> int:
        return max(1, full // 20) if self.quick else full

    def rounds(self, full: int) -> int:
        return max(1, full // 3) if self.quick else full


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.{1 if ratio >= 0.1 else 2}f}×"


def versions() -> str:
    found = [f"{platform.python_implementation()} {platform.python_version()}"]
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found.append(f"{package} {version(package)}")
    return ", ".join(found)


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory:.0f} GiB, Linux; load {os.getloadavg()[0]:.1f} at the start"
    )
