"""Small models with random weights, to hold against the references."""

import random

import numpy as np

import model_reference as reference
import sinuhe
from corpus_helpers import write
from sinuhe.decode.roles import LETTERS
from sinuhe.model.chains import new_chart
from sinuhe.model.features import score_occurrences
from sinuhe.model.training_set import TrainingSet
from sinuhe.storage.directory import ModelDirectory
from sinuhe.translate.loading import load_decoder


def untrained_model(folder, sources, targets, links, **pruning):
    files = {"source": sources, "target": targets, "alignments": links}
    files |= {"dev_source": sources[:1], "dev_target": targets[:1]}
    files = {name: write(folder / name, lines) for name, lines in files.items()}
    settings = {"source_language": "de", "target_language": "en", "tokenized": True, "embeddings": False}
    return ModelDirectory(
        sinuhe.train(folder / "model", until="lm", workers=1, **settings, **files, **pruning)
    )


class Case:
    """A model of a random corpus, with random weights."""

    def __init__(self, folder, seed, **settings):
        sources, targets, links = zip(*reference.random_pairs(seed, count=120, longest=5), strict=True)
        self.directory = untrained_model(
            folder,
            [" ".join(f"s{word}" for word in source) for source in sources],
            [" ".join(f"t{word}" for word in target) for target in targets],
            [" ".join(f"{i}-{j}" for i, j in row) for row in links],
            max_translations=3,
            **settings,
        )
        self.weights = np.random.default_rng(seed).normal(0.5, 1, len(TrainingSet(self.directory).counts))
        self.decoder = load_decoder(self.directory, self.weights)
        self.decoder.roles.source["role"] = LETTERS  # random links would rule out most of the table
        self.decoder.roles.target["role"] = LETTERS
        self.model = self.decoder.biphrases.model
        self.table = reference.biphrases_of(self.decoder.biphrases.phrases)

    def sentences(self, count):
        generator, words = random.Random(0), [*self.decoder.source.words * 4, "unseen"]
        return [generator.choices(words, k=generator.choice([1, 3, 4, 5, 5, 6])) for _ in range(count)]

    def scored(self, words):
        """The spans, a chart with the occurrences' scores, and {occurrence: its number}."""
        lattices = self.decoder.pose([words]).lattices
        chart, source = new_chart(lattices), self.decoder.source.encode([words]).tokens.tolist()
        score_occurrences(self.model, lattices.spans, lattices.contexts, chart.scores)
        numbers = {
            reference.ranked_at(self.table, source, number, rank): span["first"] + rank
            for number, span in enumerate(lattices.spans)
            for rank in range(span["size"])
        }
        assert numbers.keys() == {
            reference.Occurrence(start, biphrase)
            for start in range(len(source))
            for biphrase in self.table
            if biphrase.source == tuple(source[start : start + len(biphrase.source)])
        }
        return lattices.spans, chart, numbers
