"""Runs the examples of README.md and of each page under docs/, top to bottom, in a scratch folder.

- `python` blocks share one namespace. One with `>>>` prompts is a doctest.
- In `console` blocks, lines after `$ ` run in bash. The lines below a command, if any, are its expected
  output, in which `...` matches anything. A command that shows no output must succeed.
- In `sh` and `bash` blocks, the lines that call chatcodec run and must succeed.
- `<!-- file: NAME -->` before a block writes it to that file.
- `<!-- setup CODE -->` runs Python that the reader does not see.
- `<!-- not run: REASON -->` before a block only parses it: its code compiles and its options exist.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import types
from pathlib import Path

import click
import pytest

from chatcodec.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

BLOCK = re.compile(
    r"^<!-- setup\n(?P<setup>.*?)-->"
    r"|^(?: *<!-- (?:file: (?P<file>\S+)|(?P<not_run>not run: [^\n]*)) -->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<body>.*?)^(?P=indent)```",
    re.MULTILINE | re.DOTALL,
)
PROMPTED = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
CALLS_CHATCODEC = re.compile(r"(?:^(?:\w+=\S+ +)*|\| *)chatcodec\b([^|;&]*)")


def commands(language, body):
    """Each shell command of a block, with the output that the page shows for it."""
    if language == "console":
        return PROMPTED.findall(body)
    lines = body.replace("\\\n", " ").splitlines() if language in ("sh", "bash") else []
    return [(line, "") for line in lines if CALLS_CHATCODEC.search(line)]


def run_shell(steps, where):
    settings = {key: value for key, value in os.environ.items() if key != "FORCE_COLOR"}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings |= {"PATH": path, "COLUMNS": "80", "NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}
    status = 0
    for number, (command, expected) in enumerate(steps):
        script = ["bash", "-c", f"(exit {status}); {command}"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(script, env=settings, encoding="utf-8", timeout=120, **pipes)
        status = done.returncode
        report = f"{where}: $ {command}\nexited with {status} and printed:\n{done.stdout}"
        if expected.strip():
            assert doctest.OutputChecker().check_output(expected, done.stdout, LOOSELY), report
        elif [command for command, _ in steps[number + 1 : number + 2]] != ["echo $?"]:
            assert status == 0, report


def run_python(code, namespace, where):
    if ">>> " not in code:
        exec(compile(code, where, "exec"), namespace)
        return
    test = doctest.DocTestParser().get_doctest(code, {}, where, where, 0)
    test.globs = namespace
    report = []
    outcome = doctest.DocTestRunner(optionflags=LOOSELY).run(test, out=report.append, clear_globs=False)
    assert not outcome.failed, "".join(report)


def parse_only(language, body, where):
    if language == "python":
        examples = doctest.DocTestParser().get_examples(body)
        compile("".join(example.source for example in examples) or body, where, "exec")
    for line, _ in commands(language, body):
        for call in CALLS_CHATCODEC.findall(line.replace("\\\n", " ")):
            words = shlex.split(call, comments=True)
            command = main.get_command(click.Context(main), words[0])
            assert command, f"{where}: there is no command {words[0]}"
            known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
            used = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
            assert used <= known | {"--help"}, f"{where}: {words[0]} has no option {used - known}"


def run_page(text, name, namespace):
    for block in BLOCK.finditer(text):
        where = f"{name}:{text.count(chr(10), 0, block.start()) + 1}"
        body = textwrap.dedent(block["setup"] or block["body"] or "")
        if block["file"]:
            Path(block["file"]).parent.mkdir(parents=True, exist_ok=True)
            Path(block["file"]).write_text(body, encoding="utf-8")
        elif block["not_run"]:
            parse_only(block["language"], body, where)
        elif block["setup"] or block["language"] == "python":
            run_python(body, namespace, where)
        else:
            run_shell(commands(block["language"], body), where)


@pytest.fixture
def namespace(tmp_path, monkeypatch):
    """The globals of a module that can be imported, as pickle needs, with a scratch folder to work in."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    return vars(module)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_of_a_page_run(page, namespace):
    text = page.read_text(encoding="utf-8")
    for folder in ("fixtures", "examples"):
        if folder in text and (ROOT / folder).is_dir():
            shutil.copytree(ROOT / folder, folder)
    run_page(text, page.name, namespace)


@pytest.mark.parametrize(
    "page",
    [
        "```python\nassert False\n```",
        "```python\n>>> 1 + 1\n3\n```",
        "```console\n$ echo yes\nno\n```",
        "```console\n$ false\n```",
        "```console\n$ false\n$ echo $?\n0\n```",
        "```sh\nchatcodec nonsense\n```",
        "<!-- not run: needs a server -->\n```sh\nchatcodec show a.json --nonsense\n```",
    ],
)
def test_a_wrong_example_fails(page, namespace):
    with pytest.raises(AssertionError):
        run_page(page, "page.md", namespace)
