"""The published Java, Node and Python libraries judge what we write, and we read what they build."""

import subprocess

import pytest

import chatcodec
from chatcodec.history.meaning import differences
from runners.releases import RELEASES
from tests.conformance.built import BUILT
from tests.conformance.libraries import failures

pytestmark = pytest.mark.live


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
