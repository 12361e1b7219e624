"""The published Java, Node and Python libraries judge what we write, and we read what they build."""

import json
import subprocess

import pytest

import chatcodec
from chatcodec.history.meaning import differences, same_meaning
from chatcodec.model import Audio, File, Image, UserMessage, Video
from runners.releases import RELEASES
from tests.conformance.built import BUILT
from tests.conformance.libraries import failures

pytestmark = pytest.mark.live

MEDIA = (
    Image(url="https://example.com/a.png"),
    Image(url="https://example.com/b", mime_type="image/png"),
    Image(url="https://example.com/c", mime_type="image/png", detail="high"),
    Image(data="AAAA", mime_type="image/png"),
    Audio(data="BBBB", mime_type="audio/wav"),
    Audio(data="DDDD", mime_type="audio/mpeg"),
    File(data="JVBERi0xLjQK", name="b.pdf"),
    File(data="CCCC", mime_type="application/pdf", name="a.pdf"),
    File(file_id="file-1"),
)


def is_made_up_id(difference):
    """langchain-core 1.x gives each new message and block an id of its own."""
    return difference.path.endswith(".id") and difference.left is None and difference.right.startswith("lc_")


def each(commands):
    return [
        pytest.param(release, key, command, id=f"{release.name}-{key}")
        for release in RELEASES
        for key, command in commands(release).items()
    ]


@pytest.mark.parametrize(("release", "target", "command"), each(lambda release: release.runners))
def test_the_library_loads_and_writes_back_every_fixture(release, target, command):
    assert failures(release.library, target, command) == []


@pytest.mark.parametrize(("release", "shape", "command"), each(lambda release: release.builders))
def test_what_the_library_builds_decodes_to_what_was_built(release, shape, command):
    lines = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout.splitlines()
    written = dict(line.decode().split("\t") for line in lines)
    assert {"text", "parallel-calls", "images"} <= written.keys()
    for name, text in written.items():
        found = differences(BUILT[name], chatcodec.decode(text).messages)
        assert [difference for difference in found if not is_made_up_id(difference)] == [], name


def view(release, parts, target=None):
    history = chatcodec.encode([UserMessage(parts)], target or release.library).data
    return subprocess.run(release.view, input=history, stdout=subprocess.PIPE, check=True, timeout=120).stdout


def releases(prefix):
    chosen = [release for release in RELEASES if release.name.startswith(prefix)]
    return pytest.mark.parametrize("release", chosen, ids=lambda release: release.name)


@releases("langchain-py")
def test_python_can_send_our_media_to_a_model(release):
    sent = view(release, MEDIA)
    assert same_meaning(chatcodec.decode(sent, "openai"), [UserMessage(MEDIA)], content_only=True)
    assert b'"detail": "high"' in sent
    assert b'"format": "mp3"' in sent


@releases("langchain4j-0.36")
def test_a_silent_drop_by_a_real_library_is_noticed(release):
    found = failures(release.library, "langchain4j@1.24", release.runners["langchain4j"])
    assert "changed result-contents-for-an-old-release: $.messages[0].parts[0]: content removed" in found


# 0.3 has no view of the blocks; its model clients read them.
@releases("langchain-js-1.")
@pytest.mark.parametrize("target", ["langchain-js", "langchain-py"])
def test_javascript_understands_our_media(release, target):
    parts = (*MEDIA, Video(url="https://example.com/a.mp4"))
    assert json.loads(view(release, parts, target)) == [
        [part.kind, part.data or part.url or part.file_id] for part in parts
    ]
