"""Tables 2 to 6 of Artetxe et al. (2018), a best configuration, and self-learning, for English-German."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean

import numpy as np
from embedding_runs import dictionaries, new_parser
from reporting import print_header, print_row

from sinuhe import embeddings
from sinuhe.embeddings import METHODS, Recipe, Retrieval
from sinuhe.embeddings.dictionary import Pair
from sinuhe.embeddings.evaluation import in_dictionary
from sinuhe.embeddings.retrieval import RetrievalName

PROPOSED = METHODS["proposed"]
WHITENED = replace(PROPOSED, target_reweighting=0)
FOLDS, FOLD_WORDS = 2, 1000  # the rarest words of the training dictionary, which are the most like the test's

# What is tried for the best configuration, one group after another.
SEARCH: list[list[dict]] = [
    [
        {"source_reweighting": source, "target_reweighting": target}
        for source, target in ((0.5, 0.5), (0.5, 1), (1, 1), (0, 2), (1, 2))
    ],
    [{"source_dewhitening": side, "target_dewhitening": side} for side in (None, "source")],
    [{"normalization": ("unit", "center", "unit")}],
    [{"ridge": 0.1}, {"whitening": 0.75}],
    [{"dimensions": size} for size in (250, 180)],
    [{"neighbourhood": size} for size in (3, 30)],
]


class Study:
    def __init__(self, data: Path, vectors: Path) -> None:
        self.source, self.target = (embeddings.read_vectors(vectors / name) for name in ("en.vec", "de.vec"))
        self.train, self.test = map(embeddings.read_dictionary, dictionaries(data))
        self.pairs = self.rows_of(self.train)
        self.accuracy = cache(self._accuracy)
        self._dimensions: dict[Recipe, int] = {}

    def rows_of(self, entries: list[Pair]) -> np.ndarray:
        return embeddings.index_pairs(entries, self.source.rows, self.target.rows)

    def mapped(self, recipe: Recipe, pairs: np.ndarray, dimensions: int | None = None) -> list[np.ndarray]:
        source, target = (
            embeddings.normalize(side.matrix.copy(), recipe.normalization)
            for side in (self.source, self.target)
        )
        mapping = embeddings.fit(source, target, pairs, recipe)
        if recipe.tuned_reduction:
            if recipe not in self._dimensions:
                self._dimensions[recipe] = embeddings.tune_dimensions(source, target, pairs, mapping)
            dimensions = self._dimensions[recipe]
        if dimensions:
            mapping = mapping.reduced(dimensions)
        return [
            embeddings.normalize(side, ("unit",))
            for side in (source @ mapping.source, target @ mapping.target)
        ]

    def score(self, mapped: list[np.ndarray], retrieval: Retrieval, entries: list[Pair]) -> float:
        """Accuracy at 1 alone, which takes less work than `evaluate`."""
        pairs = self.rows_of(entries)
        queries = np.unique(pairs[:, 0])
        matches = embeddings.retrieve(mapped[0], mapped[1], queries, 1, retrieval)
        return 100 * float(in_dictionary(queries, matches.rows, pairs).mean())

    def _accuracy(self, recipe: Recipe, name: RetrievalName = "nn") -> str:
        """On the test dictionary, with whatever was tuned on the training dictionary."""
        mapped, retrieval, tuned = self.mapped(recipe, self.pairs), Retrieval(name), []
        if recipe.tuned_reduction:
            tuned.append(f"{mapped[0].shape[1]} dimensions")
        if name == "invsoftmax":
            retrieval = Retrieval(name, embeddings.tune_inverse_temperature(mapped[0], mapped[1], self.pairs))
            tuned.append(f"β = {retrieval.inverse_temperature}")
        return f"{self.score(mapped, retrieval, self.test):.2f}" + (f" ({', '.join(tuned)})" if tuned else "")


def reduced(recipe: Recipe) -> Recipe:
    return replace(recipe, tuned_reduction=True)


def paper_tables(study: Study) -> None:
    print_header("Table 2", "Whitening", "Source de-whitened as", "Target de-whitened as", "Accuracy")
    print_row("no", "", "", study.accuracy(METHODS["orthogonal"]))
    for source, target in ((None, None), ("source", "source"), ("target", "target"), ("source", "target")):
        changes: dict = {"source_dewhitening": source, "target_dewhitening": target}
        print_row("yes", source or "", target or "", study.accuracy(replace(WHITENED, **changes)))

    print_header("Tables 3 and 4", "Re-weighting", "All dimensions", "Tuned reduction")
    print_row("none", study.accuracy(WHITENED), study.accuracy(reduced(WHITENED)))
    print_row("source", study.accuracy(replace(WHITENED, source_reweighting=1)), "")
    print_row("target", study.accuracy(PROPOSED), study.accuracy(reduced(PROPOSED)))

    print_header("Table 5", "Retrieval", "Accuracy")
    print_row("nn", study.accuracy(reduced(PROPOSED)))
    for name in ("invnn", "invsoftmax", "csls"):
        print_row(name, study.accuracy(reduced(PROPOSED), name))

    print_header("Table 6", "Method", "Retrieval", "Accuracy")
    for method in ("mikolov", "faruqui", "shigeto", "xing", "zhang", "orthogonal"):
        print_row(method, "nn", study.accuracy(METHODS[method]))
    print_row("mikolov (Dinu et al.)", "invnn", study.accuracy(METHODS["mikolov"], "invnn"))
    print_row("smith", "invsoftmax", study.accuracy(METHODS["smith"], "invsoftmax"))
    print_row("proposed", "nn", study.accuracy(reduced(PROPOSED)))
    print_row("proposed", "invsoftmax", study.accuracy(reduced(PROPOSED), "invsoftmax"))


def best_configuration(study: Study) -> None:
    words = list(dict.fromkeys(word for word, _ in study.train))[::-1]
    folds = [set(words[fold * FOLD_WORDS :][:FOLD_WORDS]) for fold in range(FOLDS)]

    def accuracy(settings: dict, train: list[Pair], test: list[Pair]) -> float:
        changes = dict(settings)
        dimensions, retrieval = (
            changes.pop("dimensions"),
            Retrieval("csls", neighbourhood=changes.pop("neighbourhood")),
        )
        return study.score(
            study.mapped(replace(PROPOSED, **changes), study.rows_of(train), dimensions), retrieval, test
        )

    def tried(settings: dict, changes: dict) -> tuple[float, dict]:
        splits = [
            [[pair for pair in study.train if (pair[0] in fold) == held] for held in (False, True)]
            for fold in folds
        ]
        held_out = mean(accuracy(settings | changes, *split) for split in splits)
        print_row(changes, held_out)
        return held_out, settings | changes

    print_header("The search, with CSLS", "Change", "Held-out accuracy")
    best = tried({"dimensions": None, "neighbourhood": Retrieval().neighbourhood}, {})
    for options in SEARCH:
        best = max([best, *(tried(best[1], changes) for changes in options)], key=lambda trial: trial[0])
    print(f"\nChosen: {best[1]}\nTest accuracy: {accuracy(best[1], study.train, study.test):.2f}")


def self_learning(study: Study) -> None:
    seeds = {
        "25 pairs": np.random.default_rng(1).permutation(study.pairs)[:25],
        "numerals": embeddings.identical_pairs(study.source, study.target, numerals_only=True),
        "identical strings": embeddings.identical_pairs(study.source, study.target),
    }
    print_header("Self-learning, with the proposed mapping and nn", "Seed", "Pairs", "Seed alone", "Grown")
    for name, seed in seeds.items():
        grown = embeddings.self_learn(study.source.matrix, study.target.matrix, seed)
        scores = (
            study.score(study.mapped(PROPOSED, pairs), Retrieval(), study.test) for pairs in (seed, grown)
        )
        print_row(name, len(seed), *scores)


def main() -> None:
    parts = {"paper": paper_tables, "best": best_configuration, "self-learning": self_learning}
    parser = new_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    options = parser.parse_args()
    study = Study(options.data, options.vectors)
    for name in options.parts:
        parts[name](study)


if __name__ == "__main__":
    main()
