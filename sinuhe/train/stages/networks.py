"""The neural networks of the `best` preset, which the lm stage trains and stores."""

import numpy as np

from sinuhe.neural.examples import EXAMPLES, FIRST_WORD, Symbols
from sinuhe.progress import progress
from sinuhe.storage.directory import ModelDirectory, StageWriter
from sinuhe.tasks.base import Tasks


def train_networks(directory: ModelDirectory, stage: StageWriter, tasks: Tasks) -> None:
    from sinuhe.neural.training import (
        Course,
        affiliate,
        choose_symbols,
        epochs_for,
        linked_only,
        train_network,
    )
    from sinuhe.train.stages.extract import load_aligned_pairs

    pairs = linked_only(load_aligned_pairs(directory))
    sizes = (len(directory.load_json(f"prepare/{side}-words")) for side in Symbols._fields)
    symbols = choose_symbols(pairs, *sizes)
    aligned = affiliate(pairs, symbols)
    epochs = epochs_for(len(aligned.target.tokens))
    course = Course(aligned, _starting_vectors(directory, symbols), epochs, directory.settings.seed)
    stage.save_arrays("symbols", symbols)
    with progress("Training networks", len(EXAMPLES)) as advance:
        for kind, network in zip(EXAMPLES, tasks.map(train_network, EXAMPLES, course), strict=True):
            stage.save_arrays(kind, network)
            advance(1)
    stage.report.update(networks=list(EXAMPLES), network_epochs=round(epochs, 2))


def _starting_vectors(directory: ModelDirectory, symbols: Symbols) -> np.ndarray:
    if not directory.has("embed"):
        return np.zeros((symbols.size, 0), np.float32)
    sides = [directory.load_array(f"embed/{side}-vectors") for side in Symbols._fields]
    vectors = np.zeros((symbols.size, sides[0].shape[1]), np.float32)
    for table, side in zip(symbols, sides, strict=True):
        vectors[table[:-1]] = side
    vectors[:FIRST_WORD] = 0
    return vectors
