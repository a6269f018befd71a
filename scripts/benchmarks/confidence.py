"""How well the confidence picks out the output words that are missing from the reference."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from scipy import optimize, special, stats

import sinuhe
from sinuhe.storage.directory import ModelDirectory
from sinuhe.storage.lines import read_lines
from sinuhe.text.processor import TextProcessor
from sinuhe.translate.decoding import decode
from sinuhe.translate.engine import Engine
from sinuhe.translate.explain import confidence
from sinuhe.translate.teach.recall import Taught

_LOW, _BINS, _PRIOR_VARIANCE = 0.5, 10, 4.0


def are_in(words: Iterable[str], reference: list[str]) -> Iterator[bool]:
    """Case is ignored, and a word of the reference vouches for only one of the output."""
    left = Counter(word.lower() for word in reference)
    for word in map(str.lower, words):
        left[word] -= 1
        yield left[word] >= 0


def area_under_curve(scores: np.ndarray, right: np.ndarray) -> float:
    """The chance that a right word scores above a wrong one."""
    return stats.mannwhitneyu(scores[right], scores[~right]).statistic / (right.sum() * (~right).sum())


def measure(model: Path, sources: list[str], references: list[list[str]], mode: str) -> None:
    options = sinuhe.Options(mode, memory=False, details=True)
    translations = [best for (best,) in sinuhe.load(model).translate_stream(sources, options)]
    labels = [
        list(are_in((each.text[slice(*word.span)] for word in each.words), reference))
        for each, reference in zip(translations, references, strict=True)
    ]
    right = np.concatenate(labels).astype(bool)
    scores = np.array([word.confidence for each in translations for word in each.words])
    low, bins = scores < _LOW, (scores * _BINS).astype(int)
    error = np.abs(np.bincount(bins, scores - right)).sum() / len(scores)
    pairs = [(each.confidence, np.mean(own)) for each, own in zip(translations, labels, strict=True) if own]
    print(f"{mode}: {len(right):,} words, {1 - right.mean():.1%} missing from the reference")
    print(f"  area under the ROC curve {area_under_curve(scores, right):.3f}, calibration error {error:.3f}")
    print(
        f"  under {_LOW}: {low.mean():.1%} of the words; {1 - right[low].mean():.1%} of them are missing, "
        f"and they are {low[~right].mean():.1%} of all that are"
    )
    print(
        f"  sentences: correlation with the share of words found {np.corrcoef(np.array(pairs).T)[0, 1]:.2f}"
    )


def fit(model: Path, sources: list[str], references: list[list[str]]) -> None:
    engine, rows = Engine(ModelDirectory(model)), []
    labels: list[bool] = []
    segments = [engine.text.split(source) for source in sources]
    rankings = iter(decode(engine.search(sinuhe.Options()), segments, Taught({})))
    for segment, reference in zip(segments, references, strict=True):
        pieces = [engine.evidence(next(rankings)[0]) for _ in segment.pieces]
        rows += [confidence.signals(piece, engine.lexical) for piece in pieces]
        labels += are_in((word for piece in pieces for word in piece.output.words), reference)
    signals, right = np.concatenate(rows), np.array(labels)

    def loss(weights: np.ndarray) -> float:
        margins = np.where(right, 1, -1) * (signals @ weights)
        return weights @ weights / (2 * _PRIOR_VARIANCE) - special.log_expit(margins).sum()

    weights = optimize.minimize(loss, np.zeros(signals.shape[1])).x
    for name, weight, column in zip(confidence.COEFFICIENTS, weights, signals.T, strict=True):
        print(f'    "{name}": {weight:.2f},  # alone, its area is {area_under_curve(column, right):.3f}')
    print(f"Together: {area_under_curve(signals @ weights, right):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "source", "reference"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--modes", nargs="+", choices=("beam", "vanilla"), default=["beam", "vanilla"])
    parser.add_argument("--fit", action="store_true", help="print the coefficients that suit this dev set")
    options = parser.parse_args()
    text = TextProcessor.load(ModelDirectory(options.model))
    sources = list(read_lines(options.source))
    references = [text.target_tokens(line) for line in read_lines(options.reference)]
    if options.fit:
        fit(options.model, sources, references)
    else:
        for mode in options.modes:
            measure(options.model, sources, references, mode)


if __name__ == "__main__":
    main()
