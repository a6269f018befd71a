"""The `align` stage: the aligner's tables, and word links for every training pair."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from sinuhe.align.learning import Chunk, learn
from sinuhe.align.linking import find_links
from sinuhe.align.parallelism import parallelism
from sinuhe.align.shifts import Parting, PartingWatch
from sinuhe.align.stems import Corpus
from sinuhe.align.stored import load_corpus, save_aligner
from sinuhe.align.tables import Tables, unpack_tables
from sinuhe.arrays.ragged import Ragged
from sinuhe.errors import InputError
from sinuhe.formats.parallel import read_parallel
from sinuhe.progress import log, progress
from sinuhe.storage.directory import ModelDirectory, StageWriter
from sinuhe.storage.lines import TextFile
from sinuhe.tasks.base import Tasks
from sinuhe.tasks.scratch import Rows
from sinuhe.text.processor import TextProcessor

_SIDES = ("source", "target")
_QUOTED_CHARACTERS = 60


def align(directory: ModelDirectory, stage: StageWriter, tasks: Tasks) -> None:
    given = "prepare/given-links.tokens.npy" in directory.files()
    links = directory.load_arrays("prepare/given-links", Ragged) if given else _align(directory, stage, tasks)
    stage.save_arrays("links", links)
    stage.report.update(links=len(links.tokens), aligner="given" if given else "hmm")


def _align(directory: ModelDirectory, stage: StageWriter, tasks: Tasks) -> Ragged:
    corpus = load_corpus(directory)
    packed, chunks = learn(corpus, tasks)
    save_aligner(stage, corpus.stems, packed)
    stage.report["stem_pairs"] = len(packed.targets)
    tables, watch, links = unpack_tables(packed), PartingWatch(), Rows(tasks.scratch)
    del packed
    with progress("Aligning", corpus.words.size) as advance:
        for chunk_links, scores in tasks.map(_link_and_score, chunks, tables):
            links.append(chunk_links)
            watch.add(scores)
            advance(len(scores))
    if parting := watch.first_parting(corpus, tables):
        stage.report["sides_part_at"] = _warn(directory, corpus, parting)
    return links.finish()


def _link_and_score(chunk: Chunk, tables: Tables) -> tuple[Ragged, np.ndarray]:
    return find_links(chunk, tables), parallelism(chunk.pairs, tables, were_counted=True)


def _warn(directory: ModelDirectory, corpus: Corpus, parting: Parting) -> str:
    """Returns the place that the warning names."""
    sentences = []
    for side, text in zip(_SIDES, corpus.words, strict=True):
        words = directory.load_json(f"prepare/{side}-words")
        sentences.append([words[token] for token in text.row(parting.row)])
    place = _place(directory, parting.row, sentences)
    if parting.offset is None:
        finding = "from there on, many pairs do not seem to be translations"
    else:
        distance = "1 line" if abs(parting.offset) == 1 else f"about {abs(parting.offset)} lines"
        direction = "below" if parting.offset > 0 else "above"
        finding = f"from there on they are shifted, and each translation is {distance} {direction} its source"
    quotes = " and ".join(repr(" ".join(words)[:_QUOTED_CHARACTERS]) for words in sentences)
    log.warning(
        "The source and the target part at %s (%s): %s. Such pairs spoil the model. Look there for a "
        "missing, split or extra line, and train again with --force.",
        *(place, quotes, finding),
    )
    return place


def _place(directory: ModelDirectory, row: int, sentences: list[list[str]]) -> str:
    """The stored corpus lacks the skipped and held-out pairs, so the pair is looked for in the files."""
    report, inputs = directory.report("prepare"), directory.manifest["inputs"]
    dropped = sum(report["skipped"].values()) + report["dev_pairs"]
    records = [inputs["files"][side][0] for side in _SIDES if inputs and side in inputs["files"]]
    unit = "line" if records else "pair"
    files = [TextFile(Path(record["path"]), inputs["encoding"]) for record in records if record["sha256"]]
    if row and len(files) == len(_SIDES) and all(file.path.is_file() for file in files):
        text, wanted = TextProcessor.load(directory), [" ".join(words).casefold() for words in sentences]
        with suppress(InputError):  # the files may have changed since
            for line, pair in enumerate(islice(read_parallel(*files), row, row + dropped + 1), row + 1):
                found = text.source_tokens(pair.source), text.target_tokens(pair.target)
                if [" ".join(words).casefold() for words in found] == wanted:
                    return f"line {line}"
    return f"{unit} {row + 1}" + (f" or up to {dropped} {unit}s later" if row and dropped else "")
