"""The library releases that chatcodec is verified against. Run this file to install them all."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
SHAPES = ("stored", "constructor", "flat")


@dataclass(frozen=True)
class Release:
    library: str
    version: str
    install: list[list[str]]
    # Per target that the release must load, the runner's command.
    runners: dict[str, list[str]]
    # Per shape, a command that prints conversations made with the library's own constructors.
    builders: dict[str, list[str]]
    # A command that prints what the library makes of each history's media.
    view: list[str] | None = None

    @property
    def name(self) -> str:
        return f"{self.library}-{self.version}"


def java(version: str, builder: str, targets: list[str]) -> Release:
    folder = HERE / "java"
    jars = folder / "target" / version
    fetch = ["mvn", "-q", "-B", "-f", str(folder), f"-Dlangchain4j.version={version}"]
    sources = [str(folder / "Runner.java"), str(folder / f"{builder}.java")]
    javac = ["javac", "-cp", f"{jars}/*", "-sourcepath", str(folder), "-d", str(jars), *sources]
    run = ["java", "-cp", f"{jars}:{jars}/*"]
    runners = {target: [*run, "Runner"] for target in targets}
    return Release("langchain4j", version, [fetch, javac], runners, {"json": [*run, builder]})


def langchain(dialect: str, version: str, install: list[list[str]], run: list[str], script: str) -> Release:
    runner, builder, view = (str(HERE / script.format(name)) for name in ("runner", "built", "view"))
    runners = {f"{dialect}@{shape}": [*run, runner, shape] for shape in SHAPES}
    runners[dialect] = [*run, runner, "stored"]
    if dialect == "langchain-py":
        runners["langchain-functions"] = runners[dialect]
    builders = {shape: [*run, builder, shape] for shape in SHAPES}
    return Release(dialect, version, install, runners, builders, [*run, view])


def node(version: str) -> Release:
    alias = f"core-{version}"
    install = ["npm", "install", "--prefix", str(HERE / "node"), "--no-audit", "--no-fund", "--silent"]
    run = ["env", f"LANGCHAIN_CORE={alias}", "node"]
    return langchain("langchain-js", version, [install], run, "node/{}.js")


def python(version: str) -> Release:
    venv = HERE / "python" / "build" / version
    run = [str(venv / "bin" / "python")]
    pip = [*run, "-m", "pip", "install", "-q", "--disable-pip-version-check", f"langchain-core=={version}"]
    install = [[sys.executable, "-m", "venv", str(venv)], pip]
    return langchain("langchain-py", version, install, run, "python/{}.py")


RELEASES = [
    java("0.36.2", "Built036", ["langchain4j", "langchain4j@0.36"]),
    java("1.10.0", "Built110", ["langchain4j", "langchain4j@1.10"]),
    java("1.24.0", "Built124", ["langchain4j", "langchain4j@1.10", "langchain4j@1.13", "langchain4j@1.24"]),
    node("0.3.80"),
    node("1.5.1"),
    python("0.3.86"),
    python("1.9.8"),
]

if __name__ == "__main__":
    for release in RELEASES:
        print("installing", release.name, flush=True)
        for command in release.install:
            subprocess.run(command, check=True)
