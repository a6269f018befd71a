import json
import os
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from embeddings_data import named, planted
from sinuhe.cli.embed import Method, app
from sinuhe.embeddings import METHODS, Vectors, read_vectors, write_vectors
from sinuhe.errors import InputError

MAP = "map s.vec t.vec ms.vec mt.vec"


def embed(command):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def accuracy(options=""):
    return json.loads(embed(f"eval ms.vec mt.vec --dictionary test.txt --json {options}"))["accuracy"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The first 20 words are numerals, the same in both languages."""
    monkeypatch.chdir(tmp_path)
    for prefix, matrix in zip("st", planted(), strict=True):
        words = [str(number) for number in range(20)] + named(prefix, matrix).words[20:]
        write_vectors((tmp_path / f"{prefix}.vec", Vectors(words, matrix)))
    (tmp_path / "train.txt").write_text("".join(f"s{row} t{row}\n" for row in range(20, 200)))
    (tmp_path / "test.txt").write_text("".join(f"s{row}\tt{row}\n" for row in range(250, 450)))
    return tmp_path


def test_every_method_is_offered():
    assert set(get_args(Method)) == set(METHODS)


@pytest.mark.parametrize(
    "options",
    [*(f"--dictionary train.txt --method {name}" for name in METHODS), "--identical", "--numerals"],
)
def test_map_then_eval(options):
    embed(f"{MAP} {options}")
    result = json.loads(embed("eval ms.vec mt.vec --dictionary test.txt --json"))
    assert result == {"accuracy": 100, "accuracy_at_5": 100, "accuracy_at_10": 100, "coverage": 75}


@pytest.mark.parametrize("retrieval", ["invnn", "csls", "invsoftmax", "invsoftmax --tune-on train.txt"])
def test_each_retrieval(retrieval):
    embed(f"{MAP} --dictionary train.txt")
    assert accuracy(f"--retrieval {retrieval}") == 100


def test_options_turn_one_method_into_another():
    embed(f"{MAP} --dictionary train.txt --method shigeto --dimensions 5")
    expected = read_vectors("mt.vec").matrix
    embed(f"{MAP} --dictionary train.txt --normalize none --target-dewhitening source --dimensions 5")
    assert expected.shape == (400, 5)
    assert_allclose(read_vectors("mt.vec").matrix, expected)


def test_an_induced_lexicon_is_a_dictionary(folder):
    embed(f"{MAP} --dictionary train.txt")
    lines = [
        line.split("\t") for line in embed("induce ms.vec mt.vec --words test.txt --count 2").splitlines()
    ]
    assert [line[:2] for line in lines[::2]] == [[f"s{row}", f"t{row}"] for row in range(250, 400)]
    assert float(lines[0][2]) > float(lines[1][2])
    embed("induce ms.vec mt.vec -o induced.txt")
    embed(f"{MAP} --dictionary induced.txt")
    assert accuracy() == 100


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (MAP, "needs a seed"),
        (f"{MAP} --dictionary train.txt --dimensions 13", "from 1 to 12"),
        (f"{MAP} --dictionary train.txt --dimensions few", "a number, tune or all"),
        ("map t.vec s.vec ms.vec mt.vec --dictionary train.txt", "coverage of 0%"),
        ("map s.vec t.vec ms.vec absent/mt.vec --identical", "cannot be written"),
        ("map s.vec t.vec ms.vec ms.vec --identical", "two outputs"),
        ("eval s.vec t.vec --dictionary test.txt --tune-on train.txt", "only with --retrieval invsoftmax"),
        ("eval s.vec narrow.vec --dictionary test.txt", "not in one space"),
        ("induce t.vec s.vec --words test.txt -o ms.vec", "No word to translate"),
        ("train test.txt ms.vec", "reaches a count of 2"),
    ],
)
def test_bad_input_is_explained_and_leaves_the_outputs(folder, command, message):
    (folder / "ms.vec").write_text("old")
    (folder / "narrow.vec").write_text("t250 1 2\n")
    with pytest.raises(InputError, match=message):
        embed(command)
    assert (folder / "ms.vec").read_text() == "old"


def test_training_gives_an_unseen_inflection_a_vector_and_is_reproducible(folder):
    random = np.random.default_rng(0)
    topics = [["Walking", "walked", "street", "shoes"], ["cooking", "cooked", "onion", "kettle"]]
    (folder / "text.txt").write_text(
        "".join(" ".join(random.choice(topics[line % 2], 8)) + ".\n" for line in range(2000))
    )
    (folder / "more.txt").write_text("walks\n")
    for hash_seed in "12":
        options = (
            "--language en --lowercase --words more.txt --subwords model.bin --dimensions 16 --buckets 2000"
        )
        command = [sys.executable, "-c", "from sinuhe.cli.embed import app; app()", "train", "text.txt"]
        environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
        subprocess.run([*command, f"{hash_seed}.vec", *options.split()], check=True, env=environment)
    assert (folder / "1.vec").read_bytes() == (folder / "2.vec").read_bytes()
    vectors = KeyedVectors.load_word2vec_format("1.vec")
    assert set(vectors.index_to_key) == {word.lower() for topic in topics for word in topic} | {".", "walks"}
    assert vectors.similarity("walks", "street") > vectors.similarity("walks", "onion") + 0.1
    assert_allclose(load_facebook_vectors("model.bin")["walks"], vectors["walks"], atol=1e-5)
