"""The `align` stage: word links for every training pair."""

from sinuhe.align.aligner import align_corpus, stem_ids
from sinuhe.arrays.ragged import Ragged
from sinuhe.storage.directory import ModelDirectory, StageWriter
from sinuhe.tasks.base import Tasks


def align(directory: ModelDirectory, stage: StageWriter, tasks: Tasks) -> None:
    given = "prepare/given-links.tokens.npy" in directory.files()
    if given:
        links = directory.load_arrays("prepare/given-links", Ragged)
    else:
        source, target = _stems(directory, "source"), _stems(directory, "target")
        links = align_corpus(source, target, directory.settings.seed, tasks)
    stage.save_arrays("links", links)
    stage.report.update(links=len(links.tokens), aligner="given" if given else "eflomal")


def _stems(directory: ModelDirectory, side: str) -> Ragged:
    sentences = directory.load_arrays(f"prepare/train.{side}", Ragged)
    stems = stem_ids(directory.load_json(f"prepare/{side}-words"))
    return Ragged(stems[sentences.tokens], sentences.offsets)
