import gzip
import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from sinuhe.cli import demo_data
from sinuhe.cli.demo_data import multi30k_corpus, plone_corpus
from sinuhe.errors import InputError, SinuheError
from sinuhe.storage.lines import read_lines
from toy_corpus import toy_pairs


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """A folder of stand-in files whose hashes are expected, and its URL on loopback."""
    folder = tmp_path / "upstream"
    folder.mkdir()
    for name in demo_data.MULTI30K_SHA256:
        content = gzip.compress(name.encode())
        (folder / name).write_bytes(content)
        monkeypatch.setitem(demo_data.MULTI30K_SHA256, name, hashlib.sha256(content).hexdigest())
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_only_missing_or_damaged_files_are_downloaded(tmp_path, upstream):
    folder, url = upstream
    corpus = multi30k_corpus(tmp_path / "data", url)
    assert list(read_lines(corpus.test_target)) == ["test_2016_flickr.en.gz"]
    corpus.dev_source.write_bytes(b"damaged")
    (folder / "train.de.gz").unlink()
    assert multi30k_corpus(tmp_path / "data", url) == corpus
    assert list(read_lines(corpus.dev_source)) == ["val.de.gz"]


def test_a_failed_download_leaves_no_file(tmp_path, upstream):
    folder, url = upstream
    (folder / "train.de.gz").write_bytes(b"altered")
    with pytest.raises(SinuheError, match=r"train\.de\.gz is truncated or altered"):
        multi30k_corpus(tmp_path / "data", url)
    with pytest.raises(SinuheError, match=r"could not be downloaded.*404"):
        multi30k_corpus(tmp_path / "data", f"{url}/elsewhere")
    assert list((tmp_path / "data").iterdir()) == []


def test_plone_has_an_unseen_test_set(tmp_path):
    corpus = plone_corpus(tmp_path / "first")
    train, test = list(read_lines(corpus.train_source)), list(read_lines(corpus.test_source))
    assert len(train) == len(list(read_lines(corpus.train_target))) > 2500
    assert len(test) == len(list(read_lines(corpus.test_target))) == 200
    assert len({line.casefold() for line in train + test}) == len(train + test)
    assert sum(line.startswith(("label_", "help_")) for line in train) < 20  # keys gave way to their text
    assert list(read_lines(plone_corpus(tmp_path / "second").test_source)) == test
    with pytest.raises(InputError, match="only 0 translations into xx"):
        plone_corpus(tmp_path, "xx")


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", [])
    with pytest.raises(InputError, match="`demo` extra"):
        plone_corpus(tmp_path)


def test_the_demo_shows_translations_and_scores_and_can_be_run_again(cli, tmp_path, upstream, monkeypatch):
    folder, url = upstream
    for name in demo_data.MULTI30K_SHA256:
        pairs = toy_pairs(200) if name.startswith("train") else toy_pairs(10, seed=1)
        content = gzip.compress("\n".join(pair[".en." in name] for pair in pairs).encode())
        (folder / name).write_bytes(content)
        monkeypatch.setitem(demo_data.MULTI30K_SHA256, name, hashlib.sha256(content).hexdigest())
    command = ("demo", "--corpus", "multi30k", "--mirror", url, "--directory", tmp_path, "--workers", 1)
    first, second = cli(*command), cli(*command)
    assert first.returncode == second.returncode == 0
    assert first.stdout == second.stdout and "Downloading" not in second.stderr
    assert first.stdout.count("\nSinuhe ") == 8
    assert float(first.stdout.split("BLEU")[1].split()[0]) > 80
