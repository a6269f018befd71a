"""The extract stage."""

from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.completion import AlignedPairs
from sinuhe.biphrases.extraction import extract
from sinuhe.biphrases.stored import save_tables
from sinuhe.model.training_set import weight_counts
from sinuhe.progress import log
from sinuhe.storage.directory import ModelDirectory, StageWriter
from sinuhe.tasks.base import Tasks


def load_aligned_pairs(directory: ModelDirectory) -> AlignedPairs:
    names = ("prepare/train.source", "prepare/train.target", "align/links")
    return AlignedPairs(*(directory.load_arrays(name, Ragged) for name in names))


def extract_biphrases(directory: ModelDirectory, stage: StageWriter, tasks: Tasks) -> None:
    sources, targets = (len(directory.load_json(f"prepare/{side}-words")) for side in ("source", "target"))
    extraction = extract(load_aligned_pairs(directory), (sources, targets), directory.settings, tasks)
    inventory = extraction.inventory
    save_tables(directory, stage, inventory)
    stage.save_array("reordering", extraction.reordering)
    stage.save_arrays("observed", extraction.observed)
    stage.save_array("weight-counts", weight_counts(inventory.counts, extraction.context_counts))
    biphrases, features = len(inventory.counts), len(inventory.context_features)
    stage.report.update(biphrases=biphrases, context_features=features)
    log.info("extract: %s biphrases and %s context features", f"{biphrases:,}", f"{features:,}")
