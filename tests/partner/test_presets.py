"""`best` and `neural`, with all that a model may learn from and the ways in which it travels."""

import pytest

import sinuhe
from model_helpers import copy_model
from network_helpers import SLOW, clients, serving
from sinuhe import Options, RemoteTranslator
from toy_corpus import toy_pairs

LINES = [
    "Der Mann sieht %s und {name} im Garten.",
    "Die Katze kauft das rote Floß.",
    "Das Kind malt ein Iglu.",
]


@pytest.fixture(scope="module", params=["best", "neural"])
def model(request, tmp_path_factory):
    """With background, a word list, an update and two corrections."""
    root = copy_model(request.getfixturevalue(request.param), tmp_path_factory.mktemp("presets") / "model")
    pairs = [(de.replace("Boot", "Floß"), en.replace("boat", "raft")) for de, en in toy_pairs(60, 8)]
    sources, targets = zip(*(pair for pair in pairs if "Floß" in pair[0]), strict=True)
    sinuhe.update(root, source=sources, target=targets)
    translator = sinuhe.load(root)
    translator.teach("Der Mann kauft das Auto.", "The man buys the automobile.")
    translator.teach(
        "Der Hund sieht das Haus heute im Garten.", "In the garden the dog sees the house today."
    )
    return root


@pytest.fixture(scope="module")
def loaded(model):
    return sinuhe.load(model)


@pytest.mark.parametrize(
    ("line", "translation"),
    [
        ("Die Frau findet das neue Schiff.", "The woman finds the new ship."),  # background
        ("Das Kind malt das Iglu.", "The child paints the snow hut."),  # word list
        ("Die Katze kauft das rote Floß.", "The cat buys the red raft."),  # update
        ("Die Frau malt das rote Auto.", "The woman paints the red automobile."),  # correction
    ],
)
def test_each_source_of_words_reaches_new_sentences(loaded, line, translation):
    assert loaded.translate(line, memory=False) == translation


def test_the_memory_answers_and_a_near_match_is_followed(loaded):
    known, near = toy_pairs(1)[0], "Der Hund sieht das Buch heute im Garten."
    (recalled,), (mended,) = loaded.translate_batch([known[0], near], Options(details=True))
    assert (recalled.text, recalled.origin) == (known[1], "memory")
    assert "the book today" in mended.text and mended.match.origin == "taught"


def test_a_pack_translates_alike(model, loaded, tmp_path):
    whole = sinuhe.load(sinuhe.pack(model, tmp_path / "whole.sinuhe"))
    assert scored(whole) == pytest.approx(scored(loaded))
    bare = sinuhe.load(sinuhe.pack(model, tmp_path / "bare.sinuhe", corpus=False))
    assert bare.translate("Die Frau findet das neue Schiff.") == "The woman finds the new ship."


def test_predict_clients_translate_alike(model, loaded, tmp_path):
    with (
        serving(model) as server,
        clients("predict", server.address, tmp_path / "cache"),
        RemoteTranslator(server.address, wait=SLOW, patience=SLOW) as remote,
    ):
        assert scored(remote) == pytest.approx(scored(loaded), abs=1e-3)


def scored(translator):
    return {best.text: best.score for (best,) in translator.translate_batch(LINES, Options(features=True))}
