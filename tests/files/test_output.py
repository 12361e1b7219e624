import os
import stat

import pytest
from xopen import xopen

from chatcodec import UsageError
from chatcodec.files import AtomicFile, refuse_overwrite


def write(path, data=b"new"):
    with AtomicFile(path) as file:
        file.write(data)
        file.commit()


def test_nothing_changes_before_commit(tmp_path):
    path = tmp_path / "out.json"
    path.write_bytes(b"old")
    with AtomicFile(path) as file:
        file.write(b"new" * 100_000)
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "out.json"
    path.touch(0o600)
    write(path)
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link.json").symlink_to("real.json")
    write(tmp_path / "link.json")
    assert (tmp_path / "link.json").is_symlink()
    assert (tmp_path / "real.json").read_bytes() == b"new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write(tmp_path / "pipe")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


def test_a_file_that_the_shell_opened_is_added_to(tmp_path):
    with (tmp_path / "log").open("ab", buffering=0) as log:
        log.write(b"old ")
        write(f"/dev/fd/{log.fileno()}")
    assert (tmp_path / "log").read_bytes() == b"old new"


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_the_name_chooses_the_compression(tmp_path, suffix):
    path = tmp_path / f"out.jsonl.{suffix}"
    write(path, b"new" * 1000)
    assert path.stat().st_size < 200
    with xopen(path, "rb", threads=0) as file:
        assert file.read() == b"new" * 1000


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        write(tmp_path / "missing" / "out.json")
    assert raised.value.filename == str(tmp_path / "missing" / "out.json")


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_to_the_input_is_the_input(tmp_path, link):
    (tmp_path / "in.json").touch()
    link(tmp_path / "in.json", tmp_path / "out.json")
    with pytest.raises(UsageError, match="-o is the same file as the input"):
        refuse_overwrite({"the input": tmp_path / "in.json", "-o": tmp_path / "out.json"})


def test_two_outputs_need_two_names_unless_they_are_devices(tmp_path):
    refuse_overwrite({"-o": os.devnull, "--report": os.devnull})
    (tmp_path / "sub").mkdir()
    with pytest.raises(UsageError, match="--report is the same file as -o"):
        refuse_overwrite({"-o": tmp_path / "new.json", "--report": tmp_path / "sub" / ".." / "new.json"})
