"""The extract stage."""

import numpy as np

from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.completion import AlignedPairs
from sinuhe.biphrases.extraction import Extraction, extract
from sinuhe.biphrases.selection import pruning_for
from sinuhe.biphrases.stored import save_tables
from sinuhe.model.lattice import DENSE_FEATURES
from sinuhe.progress import log
from sinuhe.storage.directory import ModelDirectory, StageWriter
from sinuhe.tasks.base import Tasks
from sinuhe.tasks.scratch import Scratch


def load_aligned_pairs(directory: ModelDirectory) -> AlignedPairs:
    names = ("prepare/train.source", "prepare/train.target", "align/links")
    return AlignedPairs(*(directory.load_arrays(name, Ragged) for name in names))


def extract_biphrases(directory: ModelDirectory, stage: StageWriter, tasks: Tasks) -> None:
    sources, targets = (len(directory.load_json(f"prepare/{side}-words")) for side in ("source", "target"))
    pairs = load_aligned_pairs(directory)
    extraction = extract(pairs, (sources, targets), directory.settings, tasks)
    inventory = extraction.inventory
    save_tables(directory, stage, inventory, tasks)
    stage.save_array("reordering", extraction.reordering)
    stage.save_arrays("observed", extraction.observed)
    stage.save_array("weight-counts", _weight_counts(extraction, tasks.scratch))
    biphrases, features = len(inventory.counts), len(inventory.context_features)
    pruning = pruning_for(directory.settings, len(pairs.source.tokens))
    stage.report.update(
        biphrases=biphrases, context_features=features, singleton_length=pruning.singleton_length
    )
    log.info("extract: %s biphrases and %s context features", f"{biphrases:,}", f"{features:,}")


def _weight_counts(extraction: Extraction, scratch: Scratch) -> np.ndarray:
    """What the scaled prior goes by. The dense features get the widest prior."""
    parts = (np.ones(DENSE_FEATURES), extraction.inventory.counts, extraction.context_counts)
    return np.concatenate(parts, out=scratch.zeros(sum(map(len, parts)), np.float32))
