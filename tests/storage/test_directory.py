"""A model directory under a full disk, damage and kills."""

import errno
import json
import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from sinuhe.settings import Settings
from sinuhe.storage.atomic import replacing
from sinuhe.storage.directory import STAMPS, ModelDirectory, locked
from sinuhe.storage.full_disk import DiskFullError, naming_full_disk

KILLED_WRITER = """
import os, sys
from pathlib import Path
from sinuhe.storage.atomic import replacing
from sinuhe.storage.directory import ModelDirectory
root = Path(sys.argv[1])
with ModelDirectory(root).writing("lm") as stage, replacing(root / "model.json") as first:
    with replacing(root / "one" / "progress.json") as second:
        (root / ".scratch").mkdir()
        for path in (first, second, stage.folder / "half", root / ".scratch" / "spilled"):
            path.write_text("half")
        os.kill(os.getpid(), 9)
"""


@pytest.fixture
def directory(tmp_path):
    directory = ModelDirectory.create(
        tmp_path / "model", Settings(source_language="de", target_language="en")
    )
    with directory.writing("one") as stage:
        stage.save_json("words", ["a"])
    return directory


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("room", [1000, 40_100])
def test_an_array_that_was_cut_short_is_never_kept(directory, room):
    with pytest.raises(DiskFullError), files_limited_to(room), directory.writing("two") as stage:
        stage.save_array("numbers", np.zeros(40_000, np.uint8))
    assert not ModelDirectory(directory.root).has("two")


def test_a_real_full_device_is_named_with_its_mount_point():
    with pytest.raises(DiskFullError) as raised, naming_full_disk(Path("/dev/full")):
        Path("/dev/full").write_text("text")
    assert "The disk that holds /dev/full (mounted at /dev" in str(raised.value)
    assert raised.value.errno == errno.ENOSPC


def test_other_errors_pass_as_they_are(tmp_path):
    with pytest.raises(FileNotFoundError), naming_full_disk(tmp_path):
        (tmp_path / "missing").read_text()


def test_training_names_the_full_disk_and_resumes(cli, toy_files, toy_model, tmp_path):
    model, files = tmp_path / "model", ["--source", toy_files["source"], "--target", toy_files["target"]]
    arguments = ["train", model, "--from", "de", "--to", "en", *files, "--workers", "1", "--until"]
    assert cli(*arguments, "prepare").returncode == 0
    with files_limited_to(10_000):
        failed = cli(*arguments, "align")
    assert failed.returncode == 1 and f"error: The disk that holds {model} is full" in failed.stderr
    assert cli(*arguments, "align").returncode == 0
    assert ModelDirectory(model).identity("align") == ModelDirectory(toy_model).identity("align")


@pytest.mark.parametrize(
    "damage", [b"", b"\xff\0", b"5", b"null", b"[1]", b'{"one/words.json": 1}', b"[" * 9999]
)
def test_damaged_stamps_are_rebuilt(directory, damage):
    before = json.loads((directory.root / STAMPS).read_bytes())
    (directory.root / STAMPS).write_bytes(damage)
    assert ModelDirectory(directory.root).load_json("one/words") == ["a"]
    assert json.loads((directory.root / STAMPS).read_bytes()) == before


def alter_unseen(path):
    status = path.stat()
    path.write_bytes(path.read_bytes()[:-8] + b"damaged!")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("damage", [alter_unseen, Path.unlink, lambda path: path.write_bytes(b"")])
def test_verify_finds_a_damaged_unpacked_file_and_unpacks_it_again(cli, toy_copy, damage):
    path = max(toy_copy.glob("unpacked/*/*.npy"), key=lambda path: path.stat().st_size)
    whole = path.read_bytes()
    damage(path)
    result = cli("info", toy_copy, "--verify")
    assert result.returncode == 0 and f"warning: {path} is " in result.stderr
    assert path.read_bytes() == whole
    assert cli("info", toy_copy, "--verify").stderr == ""


def test_the_next_writer_removes_what_a_killed_one_left(directory):
    with locked(directory.root):
        (directory.root / ".notes").write_text("a user's own")
    before = set(directory.root.rglob("*"))
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, directory.root]).returncode == -9
    assert len(set(directory.root.rglob("*")) - before) == 6
    with locked(directory.root):
        assert set(directory.root.rglob("*")) == before


def test_a_living_process_keeps_its_temporary_file_but_not_that_of_an_earlier_namesake(directory):
    earlier = directory.root / f".{os.getpid()}-1.model.json"
    earlier.touch()
    os.utime(earlier, (0, 0))
    with replacing(directory.root / "file") as temporary:
        temporary.write_text("whole")
        with locked(directory.root):
            assert temporary.exists() and not earlier.exists()
