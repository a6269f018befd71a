"""The neural preset on the toy corpus, with a network that is trained for a few seconds."""

from itertools import cycle

import numpy as np
import pytest
from filelock import FileLock

import sinuhe
from corpus_helpers import write
from model_helpers import copy_model
from sinuhe.partner import proposals
from sinuhe.partner.tuning import TunedPartner
from sinuhe.storage.directory import ModelDirectory, write_manifest
from sinuhe.train.stages import transformer as stage
from sinuhe.transformer.recipe import Recipe, Shape
from sinuhe.transformer.search import Found
from toy_corpus import toy_pairs

TINY = Recipe(Shape(32, 64, 2, 1, 2), 200, safe_epochs=6, batch_tokens=512, epochs=6, matrix_rate=0.03)


def made_once(folder, name, make):
    with FileLock(folder / f"{name}.lock"), pytest.MonkeyPatch.context() as patch:
        if not (folder / name).exists():
            make(folder / f"{name}-training", patch).rename(folder / name)
    return folder / name


@pytest.fixture(scope="session")
def before_transformer(shared_folder, toy_files):
    """Only its background has ships and dashes, and only its word list has igloos."""

    def make(root, _):
        ships = [
            f"{de}\t{en}".replace("Boot", "Schiff").replace("boat", "ship") for de, en in toy_pairs(150, 7)
        ]
        ships += [  # a third of these lose their dash
            f"{de.replace('Haus', 'Haus - Schiff')}\t{en.replace('house', either)}"
            for (de, en), either in zip(toy_pairs(300, 9), cycle(["house - ship"] * 2 + ["house ship"]))
            if "Haus" in de
        ]
        files = toy_files | {
            "background": write(shared_folder / "ships.tsv", ships),
            "word_list": write(shared_folder / "igloos.tsv", ["Iglu\tsnow hut"]),
        }
        options = {"preset": "neural", "transformer_minutes": 0.05, "embeddings": False, "epochs": 2}
        return sinuhe.train(root, until="weights", workers=1, **options, **files)

    return made_once(shared_folder, "toy-before-transformer", make)


@pytest.fixture(scope="session")
def untuned(before_transformer, shared_folder):
    def make(root, patch):
        patch.setattr(stage, "recipe_for", lambda *_: TINY)
        return sinuhe.train(copy_model(before_transformer, root), until="transformer", workers=1)

    return made_once(shared_folder, "toy-untuned", make)


@pytest.fixture(scope="session")
def neural(untuned, shared_folder):
    """The biphrases leave nothing to gain on this corpus, so the verdict on dev is overruled."""

    def make(root, patch):
        patch.setattr(TunedPartner, "helps", True)
        return sinuhe.train(copy_model(untuned, root), workers=1)

    return made_once(shared_folder, "toy-neural", make)


@pytest.fixture(scope="session")
def best(before_transformer, shared_folder):
    """Without a transformer stage, the rest is as `--preset best` trains it."""

    def make(root, _):
        manifest = ModelDirectory(copy_model(before_transformer, root)).manifest
        manifest["settings"] |= {"preset": "best", "transformer_minutes": None}
        write_manifest(root, manifest)
        return sinuhe.train(root, workers=1)

    return made_once(shared_folder, "toy-best", make)


@pytest.fixture(scope="session")
def translator(neural):
    return sinuhe.load(neural)


@pytest.fixture
def proposed(translator, monkeypatch):
    """The translation of a line, where the network's search finds only `text`, and is sure of it.

    `#4` is the first slot.
    """
    spell = translator._engine.decoder.partner.network.subwords.spell

    def translate(line, text, by=translator, **options):
        symbols = [s for word in text.split() for s in ([int(word[1:])] if word[0] == "#" else spell(word))]

        def search(network, encoded, steering, width):
            links = np.random.default_rng(1).dirichlet(np.ones(encoded.mask.shape[-1]), len(symbols))
            found = [Found(np.array(symbols), 1000.0, 1000.0, links.astype(np.float32))]
            return [found if steering.longest[0] else []]

        monkeypatch.setattr(proposals, "beam_search", search)
        return by.translate_batch([line], sinuhe.Options(**{"memory": False} | options))[0][0]

    return translate
