"""An install that cannot be written to, with no home. Files replace the folders, which stops root too."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from sinuhe.arrays.compiled import kernel

@kernel
def double(number):
    return 2 * number

print(double(21), "loaded" if double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    unwritable = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    environment = os.environ | unwritable | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, tmp_path / "program.py"]
    return lambda: subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_kernels_are_kept_in_the_temporary_folder(run):
    assert [(done.stdout, done.stderr) for done in (run(), run())] == [
        ("42 compiled\n", ""),
        ("42 loaded\n", ""),
    ]


def test_a_folder_that_others_can_write_to_is_not_used(run, tmp_path):
    folder = tmp_path / f"sinuhe-kernels-{os.geteuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    done = run()
    assert (done.stdout, list(folder.iterdir())) == ("42 compiled\n", [])
    assert "Set NUMBA_CACHE_DIR" in done.stderr
