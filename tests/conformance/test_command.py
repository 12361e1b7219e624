"""`chatcodec conform` must be able to fail: here it meets programs and fixtures that are wrong."""

import json
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from chatcodec.codec import Result
from tests.support.cli import run

MISBEHAVE = Path(__file__).with_name("misbehave.py")
HI = '[{"role":"user","content":"Hi"}]'
NAMED = '[{"role":"user","name":"ida","content":"trip"}]'


def write_yaml(file, **document):
    file.parent.mkdir(exist_ok=True)
    file.write_text(yaml.safe_dump({"format": 1, **document}))
    return file


@pytest.fixture
def folder(tmp_path):
    inputs = {"before": HI, "named": NAMED, "after": HI}
    cases = [{"name": name, "input": text} for name, text in inputs.items()]
    return write_yaml(tmp_path / "cases" / "mine.yaml", cases=cases).parent


def drive(folder, how, *options):
    command = shlex.join([sys.executable, "-S", str(MISBEHAVE), how])
    return run("conform", "--fixtures", folder, "--dialect", "openai", "--command", command, *options)


def check(tmp_path, **case):
    write_yaml(tmp_path / "one.yaml", cases=[{"name": "mine", "input": NAMED, **case}])
    return run("conform", "--fixtures", tmp_path)


@pytest.mark.parametrize("how", ["echo", "chatter"])
def test_a_faithful_program_passes(folder, how):
    result = drive(folder, how)
    assert (result.status, result.stderr) == (0, "3 cases: 3 kept; passed\n")


@pytest.mark.parametrize(
    ("how", "line"),
    [
        ("drop", "changed   named  $.messages[0].name: metadata changed"),
        ("foreign", "changed   named  $[0].content: no longer openai"),
        ("reject", "rejected  named  no <names> \\x1b[31m\\x00"),
        ("crash", "broken    named  exited with status 1: out of memory"),
        ("rubbish", "broken    named  the answer is neither a JSON history"),
    ],
)
def test_a_fault_fails_its_own_case_and_the_run(folder, how, line):
    result = drive(folder, how)
    before, named, after = result.stdout.splitlines()
    assert (result.status, before, after) == (1, "kept      before", "kept      after")
    assert named.startswith(line)


@pytest.mark.parametrize("how", ["hang", "hang-in-a-child"])
def test_a_program_that_hangs_is_stopped(tmp_path, how):
    write_yaml(tmp_path / "one.yaml", cases=[{"name": "named", "input": NAMED}])
    result = drive(tmp_path, how, "--timeout", "0.3")
    assert result.status == 1
    assert result.stdout.startswith("broken    named  no answer in 0.3 s")


def test_a_program_that_always_breaks_is_not_started_for_every_case(tmp_path):
    write_yaml(tmp_path / "many.yaml", cases=[{"name": f"c{n}", "input": NAMED} for n in range(5)])
    result = drive(tmp_path, "crash")
    assert result.stdout.count("exited with status 1") == 3
    assert result.stdout.count("not run") == 2
    assert (
        result.stderr == "the first fault: exited with status 1: out of memory\n5 cases: 5 broken; 5 failed\n"
    )


def test_a_history_larger_than_the_pipes_passes(tmp_path):
    (tmp_path / "big.json").write_text(json.dumps([{"role": "user", "content": "é" * 500_000}]))
    write_yaml(tmp_path / "big.yaml", cases=[{"name": "big", "input_file": "big.json"}])
    copy = "import os\nwhile block := os.read(0, 4096): os.write(1, block)"
    command = shlex.join([sys.executable, "-S", "-c", copy])
    assert run("conform", "--fixtures", tmp_path, "--dialect", "openai", "--command", command).status == 0


@pytest.mark.parametrize(
    ("how", "dialects", "status", "words"),
    [
        ("drop", [], 0, "changed   named (known)"),
        ("reject", ["openai"], 0, "rejected  named (known)"),
        ("drop", ["langchain4j"], 1, "changed   named  $"),
        ("echo", [], 1, "take it out of the known failures"),
        ("crash", [], 1, "broken    named (known)"),
    ],
)
def test_known_failures(folder, tmp_path, how, dialects, status, words):
    failure = {"cases": ["named"], "dialects": dialects, "reason": "It has no names."}
    result = drive(folder, how, "--known-failures", write_yaml(tmp_path / "known.yaml", failures=[failure]))
    assert result.status == status
    assert words in result.stdout


def test_a_known_failure_must_name_a_case(folder, tmp_path):
    known = write_yaml(tmp_path / "known.yaml", failures=[{"cases": ["gone"], "reason": "x"}])
    result = drive(folder, "echo", "--known-failures", known)
    assert result.status == 1
    assert "$.failures[0].cases: there is no case named gone" in result.stderr


@pytest.mark.parametrize(("how", "tag"), [("reject", "failure"), ("drop", "failure"), ("crash", "error")])
def test_reports(folder, tmp_path, how, tag):
    drive(folder, how, "--junit", tmp_path / "r.xml", "--json", tmp_path / "r.json")
    suite = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert (suite.get("tests"), suite.get(f"{tag}s")) == ("3", "1")
    assert [[child.tag for child in case] for case in suite] == [[], [tag], []]
    report = json.loads((tmp_path / "r.json").read_bytes())
    assert (report["format"], report["passed"], report["counts"]["kept"]) == (1, False, 2)
    assert [case["passed"] for case in report["cases"]] == [True, False, True]
    assert report["cases"][1].get("path") == ("$.messages[0].name" if how == "drop" else None)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"canonical": '{"chatcodec":1,"messages":[]}'}, "$.messages[0]: the canonical form differs"),
        ({"outputs": {"openai": {"json": HI}}}, "$[0].content: the output for openai differs"),
        ({"outputs": {"openai": {"json": NAMED, "losses": ["name $"]}}}, "the losses for openai are: none"),
        ({"error": {"path": "$", "says": "x"}}, "the invalid input was accepted"),
        ({"input": "[1", "error": {"path": "$[0]", "says": "JSON"}}, "expected an error"),
        ({"input": "[1"}, "rejected  mine"),
        ({"dialect": "openai-functions"}, "detected as openai"),
    ],
)
def test_a_wrong_expectation_fails(tmp_path, case, words):
    result = check(tmp_path, **case)
    assert result.status == 1
    assert words in result.stdout


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"canonicl": "[]"}, "$.cases[0]: Object contains unknown field `canonicl`"),
        ({"input": [{"role": "user"}]}, "$.cases[0].input: Expected `str | null`"),
        ({"input_file": "a.json"}, "either `input` or `input_file`"),
        ({"input": None, "input_file": "gone.json"}, "gone.json: No such file"),
    ],
)
def test_a_bad_fixture_is_one_line(tmp_path, case, words):
    result = check(tmp_path, **case)
    assert (result.status, result.stderr.count("\n")) == (1, 1)
    assert words in result.stderr


def test_an_unreported_loss_fails(tmp_path, monkeypatch):
    assert check(tmp_path).status == 0
    monkeypatch.setattr(Result, "losses", ())
    assert "and no loss says so" in check(tmp_path).stdout


def test_broken_yaml_names_its_line(tmp_path):
    (tmp_path / "a.yaml").write_text("format: 1\ncases: [\n  }\n")
    assert "a.yaml:3: $: not valid YAML" in run("conform", "--fixtures", tmp_path).stderr


def test_a_name_is_used_once(folder):
    write_yaml(folder / "other.yaml", cases=[{"name": "named", "input": HI}])
    assert "the name named is taken" in run("conform", "--fixtures", folder).stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--dialect", "openai"], "go together"),
        (["--dialect", "opnai", "--command", "x"], "opnai"),
        (["--dialect", "openai", "--command", "no-such-program-here"], "cannot start no-such-program-here"),
        (["--dialect", "openai", "--command", "'"], "No closing quotation"),
        (["--json", "r", "--junit", "r"], "the same file"),
    ],
)
def test_wrong_usage(folder, options, words):
    result = run("conform", "--fixtures", folder, *options)
    assert result.status == 2
    assert words in result.stderr


def test_a_folder_without_cases_does_not_pass(tmp_path):
    result = run("conform", "--fixtures", tmp_path)
    assert result.status == 2
    assert "holds no cases" in result.stderr
