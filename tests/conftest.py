import os
import signal
import subprocess
import sys

import pytest
from filelock import FileLock

import sinuhe
from corpus_helpers import write
from model_helpers import copy_model
from sinuhe.progress import log
from toy_corpus import toy_pairs


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One folder for all the processes of a test run."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SINUHE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def toy_files(tmp_path_factory):
    """The options of `sinuhe.train` for 800 toy pairs."""
    folder = tmp_path_factory.mktemp("toy")
    sources, targets = zip(*toy_pairs(800), strict=True)
    files = {"source": write(folder / "train.de", sources), "target": write(folder / "train.en", targets)}
    return {"source_language": "de", "target_language": "en", **files}


@pytest.fixture(scope="session")
def toy_model(shared_folder, toy_files):
    """A finished model of the toy corpus, trained once. Tests that change it take `toy_copy`."""
    model = shared_folder / "toy-model"
    with FileLock(shared_folder / "toy-model.lock"):
        if not model.exists():
            sinuhe.train(shared_folder / "toy-training", workers=1, **toy_files).rename(model)
    return model


@pytest.fixture(scope="session")
def reverse_model(shared_folder):
    """A smaller one, from English to German."""
    model = shared_folder / "reverse-model"
    with FileLock(shared_folder / "reverse-model.lock"):
        if not model.exists():
            german, english = map(list, zip(*toy_pairs(200), strict=True))
            sides = {"source": english, "target": german, "source_language": "en", "target_language": "de"}
            folder = shared_folder / "reverse-training"
            sinuhe.train(folder, workers=1, embeddings=False, epochs=1, **sides).rename(model)
    return model


@pytest.fixture
def toy_copy(toy_model, tmp_path):
    return copy_model(toy_model, tmp_path / "toy-copy")


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `sinuhe` in this process, and returns its `returncode`, `stdout` and `stderr`."""
    from sinuhe.cli.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sinuhe", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main()
        return subprocess.CompletedProcess(arguments, ending.value.code or 0, *capsys.readouterr())

    before = log.handlers, log.level, log.propagate, signal.getsignal(signal.SIGTERM)
    yield run
    log.handlers, level, log.propagate, on_termination = before
    log.setLevel(level)
    signal.signal(signal.SIGTERM, on_termination)
