"""Time, memory, size, perplexity and query speed of the language model, on tokenised text."""

import argparse
import math
import os
import tempfile
import time
from array import array
from pathlib import Path

import numpy as np
from measuring import MemoryWatch, private_bytes

from sinuhe.arrays.compiled import lean
from sinuhe.arrays.ragged import Ragged, offsets_of
from sinuhe.arrays.vocabulary import Vocabulary
from sinuhe.lm.automaton import count_ngrams
from sinuhe.lm.estimate import estimate
from sinuhe.lm.query import LanguageModel, advance, finish, start_state
from sinuhe.storage.lines import read_lines
from sinuhe.tasks.base import Tasks
from sinuhe.tasks.open import open_tasks

CONFIDENCE_NBEST = 50  # other words asked of each state, as a decoder would


@lean
def score(lm: LanguageModel, text: Ragged, rivals: np.ndarray) -> float:
    """The text's log probability, plus that of each token's row of rivals in its place."""
    total = 0.0
    for sentence in range(len(text.offsets) - 1):
        state = start_state(lm)
        for position in range(text.offsets[sentence], text.offsets[sentence + 1]):
            for column in range(rivals.shape[1]):
                total += advance(lm, state, rivals[position, column])[0]
            logprob, state = advance(lm, state, text.tokens[position])
            total += logprob
        total += finish(lm, state)
    return total


def read_text(path: Path, vocabulary: Vocabulary) -> Ragged:
    tokens, lengths = array("i"), []
    for line in read_lines(path):
        words = line.split()
        tokens.extend(map(vocabulary.add, words))
        lengths.append(len(words))
    return Ragged(np.array(tokens, np.int32), offsets_of(lengths))


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--order", type=int, default=5)
    parser.add_argument("--prune", type=int, nargs="+", default=[0], metavar="COUNT")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--gigabytes", type=float, default=4)
    options = parser.parse_args()
    vocabulary = Vocabulary()
    train = read_text(options.train, vocabulary)
    dev = vocabulary.encode([line.split() for line in read_lines(options.dev)])
    no_rivals = np.zeros((len(dev.tokens), 0), np.int32)
    score(estimate([dev], len(vocabulary), 2, Tasks(), quiet=True), dev, no_rivals)  # compiles

    began, memory = cpu_seconds(), MemoryWatch(os.getpid(), private_bytes)
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_tasks(options.workers, int(options.gigabytes * 2**30), Path(scratch)) as tasks,
    ):
        lm = estimate([train], len(vocabulary), options.order, tasks, prune=options.prune)
    print(f"{len(train.tokens):,} tokens estimated in {cpu_seconds() - began:.1f} CPU s")
    memory.stop()
    print(f"Peak private memory of all processes: {max(memory.samples) >> 20:,} MiB")
    print(f"N-grams: {count_ngrams(lm)}, in {sum(table.nbytes for table in lm) >> 20:,} MiB")
    perplexity = math.exp(-score(lm, dev, no_rivals) / (len(dev.tokens) + dev.size))
    print(f"Perplexity with unknown words: {perplexity:.2f}")

    rivals = np.random.default_rng(1).choice(train.tokens, (len(dev.tokens), CONFIDENCE_NBEST))
    began = time.process_time()
    score(lm, dev, rivals)
    print(f"Query: {(time.process_time() - began) * 1e9 / (rivals.size + len(dev.tokens) + dev.size):.0f} ns")


if __name__ == "__main__":
    main()
