"""The aligner's tables in a model directory."""

from contextlib import suppress

from sinuhe.align.cells import Pairs
from sinuhe.align.learning import learn
from sinuhe.align.stems import Corpus
from sinuhe.align.tables import PackedTables
from sinuhe.arrays.ragged import Ragged
from sinuhe.arrays.vocabulary import Vocabulary
from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.storage.directory import ModelDirectory, StageWriter, locked
from sinuhe.tasks.base import Tasks

_STAGE = "align"
_LEARNT_LATER = "aligner"  # under `unpacked`: a model directory of its own, with only that stage
_SIDES = ("source", "target")


def load_corpus(directory: ModelDirectory) -> Corpus:
    words = Pairs._make(directory.load_arrays(f"prepare/train.{side}", Ragged) for side in _SIDES)
    return Corpus.of(words, *(directory.load_json(f"prepare/{side}-words") for side in _SIDES))


def save_aligner(stage: StageWriter, stems: Vocabulary, tables: PackedTables) -> None:
    stage.save_vocabulary("stems", stems)
    stage.save_arrays("tables", tables)


def load_aligner(directory: ModelDirectory, tasks: Tasks) -> tuple[Vocabulary, PackedTables]:
    """A model of format 1, or with given links, has no tables. They are learnt from its corpus, once."""
    directory.require(_STAGE)
    if f"{_STAGE}/stems.json" in directory.files():
        return _read(directory)
    folder, corpus_identity = directory.unpacked / _LEARNT_LATER, directory.identity("prepare")
    with suppress(InputError, OSError):
        kept = ModelDirectory(folder)
        if kept.has(_STAGE) and kept.report(_STAGE)["of"] == corpus_identity:
            return _read(kept)
    corpus = load_corpus(directory)
    log.info(
        "%s has no aligner yet. Learning one from its %s pairs.", directory.root, f"{corpus.words.size:,}"
    )
    tables, _ = learn(corpus, tasks)
    with suppress(InputError, OSError):  # the model is read-only, or another process is storing the same
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder), ModelDirectory.create(folder, directory.settings).writing(_STAGE) as stage:
            save_aligner(stage, corpus.stems, tables)
            stage.report["of"] = corpus_identity
    return corpus.stems, tables


def _read(directory: ModelDirectory) -> tuple[Vocabulary, PackedTables]:
    return directory.load_vocabulary(f"{_STAGE}/stems"), directory.load_arrays(
        f"{_STAGE}/tables", PackedTables
    )
