"""The built wheel does the main job, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from corpus_helpers import write
from toy_corpus import toy_pairs

ROOT = Path(__file__).parent.parent
PACKAGES = [ROOT / "sinuhe", ROOT / "server/sinuhe_server", ROOT / "clients/sinuhe_clients"]


def files_in(package):
    paths = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(package.parent) for path in paths}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder that the wheel is installed in, without its dependencies."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*install, "--target", folder / "site", *folder.glob("*.whl")], check=True)
    return folder / "site"


def lend_compiled_kernels(site):
    """Numba accepts a cache for a source file of the same size and time; this saves a compilation."""
    cache = os.environ.get("NUMBA_CACHE_DIR")
    for installed in {path.parent for path in site.glob("sinuhe/**/*.py")}:
        source = ROOT / installed.relative_to(site)
        for path in installed.glob("*.py"):
            shutil.copystat(source / path.name, path)
        for folder in Path(cache).glob(f"{source.name}_*") if cache else source.glob("__pycache__"):
            shutil.copytree(folder, installed / "__pycache__", dirs_exist_ok=True)


def test_it_holds_the_three_packages_and_commands(site):
    for package in PACKAGES:
        assert files_in(site / package.name) == files_in(package)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {
        "bin",
        *(package.name for package in PACKAGES),
    }
    assert sorted(os.listdir(site / "bin")) == ["sinuhe", "sinuhe-client", "sinuhe-server"]


@pytest.mark.usefixtures("toy_model")  # which compiles the kernels
def test_it_trains_translates_and_scores(site, tmp_path):
    lend_compiled_kernels(site)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment["PYTHONPATH"] = str(site)

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert run(sys.executable, "-c", "import sinuhe; print(sinuhe.__file__)").startswith(str(site))
    for name, pairs in (("train", toy_pairs(300)), ("test", toy_pairs(30, seed=1))):
        for language, lines in zip(("de", "en"), zip(*pairs, strict=True), strict=True):
            write(tmp_path / f"{name}.{language}", lines)
    sinuhe = site / "bin/sinuhe"
    run(sinuhe, "train", "m", "--from", "de", "--to", "en", "--source", "train.de", "--target", "train.en")
    run(sinuhe, "translate", "m", "-i", "test.de", "-o", "output.en")
    assert (
        json.loads(run(sinuhe, "score", "-i", "output.en", "--reference", "test.en", "--json"))["bleu"] > 80
    )
