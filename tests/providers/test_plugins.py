"""Outside dialects, installed into a folder of their own and used from a new process."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "chatcodec-transcript"
CHAT = '[{"role":"user","content":"Hi"}]'
FAULTY = """
from msgspec.structs import replace
from chatcodec_transcript import TRANSCRIPT, TranscriptReader

class Reader(TranscriptReader):
    claim = staticmethod(lambda raw: 1 / 0)

CRASHING = replace(TRANSCRIPT, name="crashing", reader=Reader)
USURPER = replace(TRANSCRIPT, name="openai")
"""
ENTRIES = """[chatcodec.dialects]
absent = no_such_module:DIALECT
crashing = faulty:CRASHING
misnamed = faulty:TRANSCRIPT
number = sys:maxsize
openai = faulty:USURPER
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The example's wheel, unpacked as an installer would, beside a package of faulty dialects."""
    folder = tmp_path_factory.mktemp("site")
    (wheel,) = WheelBuilder(str(EXAMPLE)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    info = folder / "faulty-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1\n")
    (info / "entry_points.txt").write_text(ENTRIES)
    (folder / "faulty.py").write_text(FAULTY)
    return folder


def python(site, *arguments, stdin=""):
    environment = os.environ | {"PYTHONPATH": str(site)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment)


def chatcodec(site, *arguments, stdin=""):
    return python(site, "-m", "chatcodec", *arguments, stdin=stdin)


def test_the_example_passes_the_bundled_cases_and_its_own(site):
    done = chatcodec(site, "conform", "--fixtures", ROOT / "fixtures", "--fixtures", EXAMPLE / "fixtures")
    assert done.returncode == 0, done.stderr
    assert "transcript-with-other-keys" in done.stdout


def test_it_is_detected_and_written(site):
    written = chatcodec(site, "convert", "--to", "transcript", stdin=CHAT).stdout
    assert json.loads(written) == [{"who": "customer", "says": "Hi"}]
    assert chatcodec(site, "convert", "--to", "openai", stdin=written).stdout.strip() == CHAT


def test_the_listing_has_it_and_explains_each_faulty_one(site):
    done = chatcodec(site, "dialects")
    assert done.returncode == 0
    assert "a help desk's transcripts" in done.stdout
    faults = ["ModuleNotFoundError", "calls itself 'transcript'", "is no Dialect", "'openai' is built in"]
    assert all(fault in line for fault, line in zip(faults, done.stderr.splitlines(), strict=True))


def test_naming_a_broken_one_is_a_usage_error(site):
    done = chatcodec(site, "convert", "--to", "absent", stdin=CHAT)
    assert done.returncode == 2
    assert "the dialect 'absent' of the package faulty is broken" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_claim_that_raises_does_not_hide_the_error_about_the_input(site):
    done = chatcodec(site, "convert", "--to", "openai", stdin='[{"speaker":"a"}]')
    assert (done.returncode, "not a message of any dialect" in done.stderr) == (1, True)


def test_built_in_dialects_load_none(site):
    script = f"""
import sys, chatcodec
chatcodec.convert(chatcodec.convert({CHAT!r}, "gemini").data, "openai")
try:
    chatcodec.convert('[{{"role":"critic","content":"a"}}]', "anthropic")
except chatcodec.LossError:
    print(sorted({{"faulty", "chatcodec_transcript", "importlib.metadata"}} & sys.modules.keys()))
"""
    assert python(site, "-c", script).stdout == "[]\n"


def test_the_manual_shows_the_example_as_it_is():
    page = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
    assert (EXAMPLE / "chatcodec_transcript.py").read_text(encoding="utf-8") in page
