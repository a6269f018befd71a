"""The `prepare` stage: from users' files to clean, truecased, numbered sentences."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgpack
import numpy as np

from sinuhe.arrays.links import LINK_MASK, LINK_SHIFT
from sinuhe.arrays.ragged import Ragged
from sinuhe.corpus.holdout import hold_out
from sinuhe.corpus.memory import writing_memory
from sinuhe.corpus.numbering import EncodedPairs, EncodedText, TextCollector, encode_lines, encode_pairs
from sinuhe.errors import InputError
from sinuhe.formats.pairs import TextPair
from sinuhe.formats.parallel import read_parallel
from sinuhe.formats.registry import read_corpus
from sinuhe.progress import log, progress
from sinuhe.settings import Settings
from sinuhe.storage.directory import StageWriter
from sinuhe.tasks.base import Tasks
from sinuhe.tasks.blocks import row_blocks
from sinuhe.tasks.scratch import Rows, Scratch, Shelf
from sinuhe.text.casing import Truecaser
from sinuhe.text.spacing import habits_from
from sinuhe.train.inputs import SIDES, Inputs

Item = TypeVar("Item")

_CHUNK_CHARACTERS = 1_500_000


@dataclass
class _Corpus:
    """Chunks of pairs, in vocabularies that are shared with the other text of each language."""

    chunks: list[EncodedPairs] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    spacing: Counter[Any] = field(default_factory=Counter)

    @property
    def size(self) -> int:
        return sum(len(chunk.fingerprints) for chunk in self.chunks)

    def texts(self, side: str) -> list[EncodedText]:
        return [getattr(chunk, side) for chunk in self.chunks]

    def keeping(self, kept: np.ndarray, shelf: Shelf) -> "_Corpus":
        masks = np.split(kept, np.cumsum([len(chunk.fingerprints) for chunk in self.chunks])[:-1])
        chunks = [
            _shelved(chunk.keeping(mask), shelf) for chunk, mask in zip(self.chunks, masks, strict=True)
        ]
        return _Corpus(chunks, self.skipped.copy(), self.spacing)


def prepare(inputs: Inputs, settings: Settings, stage: StageWriter, tasks: Tasks) -> None:
    inputs.check(settings)
    collectors = {side: TextCollector() for side in SIDES}
    dev = _read_dev(inputs, settings, collectors)
    train = _read_training(inputs, settings, collectors, stage, tasks)
    if dev is None:
        train, dev = _split(train, settings.seed, Shelf(tasks.scratch))

    dev_words = {}
    for side, collector in collectors.items():
        monolingual = _read_monolingual(inputs, settings, side, collector, tasks)
        vocabulary, capitals = collector.finish(train.texts(side) + monolingual, not settings.tokenized)
        stage.save_vocabulary(f"{side}-words", vocabulary)
        for name, texts in (("train", train.texts(side)), ("monolingual", monolingual)):
            stage.save_arrays(f"{name}.{side}", _joined((text.sentences for text in texts), tasks))
        dev_words[side] = [line for text in dev.texts(side) for line in text.lines()]
        if not settings.tokenized:
            stage.save_json(f"text-{side}-capitals", capitals)
            truecase = Truecaser(vocabulary.ids, capitals, getattr(settings, f"{side}_language"))
            dev_words[side] = list(map(truecase, dev_words[side]))
    stage.save_json("dev", dev_words)
    if not settings.tokenized:
        stage.save_json("text-target-spacing", habits_from(train.spacing))
    if inputs.alignments is not None:
        links = _joined((chunk.links for chunk in train.chunks), tasks)
        _refuse_one_based(links, inputs.name_of("alignments"))
        stage.save_arrays("given-links", links)
    stage.report.update(_report(train, dev))


def _read_dev(inputs: Inputs, settings: Settings, collectors: dict[str, TextCollector]) -> _Corpus | None:
    source, target = inputs.file("dev_source"), inputs.file("dev_target")
    if source is None or target is None:
        return None
    pairs = list(read_parallel(source, target))
    dev = _Corpus()
    _add(dev, encode_pairs((1, pairs), settings, ""), collectors, Shelf(Scratch()))
    _require_pairs(dev, [source.name, target.name])
    return dev


def _read_training(
    inputs: Inputs, settings: Settings, collectors: dict[str, TextCollector], stage: StageWriter, tasks: Tasks
) -> _Corpus:
    train, shelf = _Corpus(), Shelf(tasks.scratch)
    # All input is read once, and so checked, before any is tokenised. A pipe cannot be read again.
    with tempfile.TemporaryFile(dir=stage.folder) as spool:
        sizes: list[int] = []
        with progress("Reading") as advance, writing_memory(stage) as remember:
            for pairs in _chunks(
                _pairs(inputs, settings, train.skipped), lambda p: len(p.source) + len(p.target)
            ):
                msgpack.pack((sum(sizes) + 1, pairs), spool)
                remember(pairs)
                sizes.append(len(pairs))
                advance(len(pairs))
        spool.seek(0)
        chunks = ((line, list(map(TextPair._make, pairs))) for line, pairs in msgpack.Unpacker(spool))
        results = tasks.map(encode_pairs, chunks, settings, inputs.name_of("alignments"))
        with progress("Tokenising", sum(sizes)) as advance:
            for chunk, size in zip(results, sizes, strict=True):
                _add(train, chunk, collectors, shelf)
                advance(size)
    _require_pairs(train, [file.name for file in inputs.corpus_files()] or list(map(inputs.name_of, SIDES)))
    return train


def _pairs(inputs: Inputs, settings: Settings, skipped: Counter[str]) -> Iterator[TextPair]:
    if (source := inputs.file("source")) and (target := inputs.file("target")):
        yield from read_parallel(source, target, inputs.file("alignments"))
    for file in inputs.corpus_files():
        yield from read_corpus(file, settings.source_language, settings.target_language, skipped)


def _read_monolingual(
    inputs: Inputs, settings: Settings, side: str, collector: TextCollector, tasks: Tasks
) -> list[EncodedText]:
    file, texts, shelf = inputs.file(f"monolingual_{side}"), [], Shelf(tasks.scratch)
    if file is not None:
        chunks = _chunks(file.lines(), len)
        with progress(f"Tokenising {file.name}") as advance:
            for text in tasks.map(
                encode_lines, chunks, getattr(settings, f"{side}_language"), settings.tokenized
            ):
                texts.append(_shelved_text(collector.adopt(text), shelf))
                advance(text.sentences.size)
    return texts


def _chunks(items: Iterable[Item], length: Callable[[Item], int]) -> Iterator[list[Item]]:
    chunk, characters = [], 0
    for item in items:
        chunk.append(item)
        characters += length(item) + 1
        if characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _add(corpus: _Corpus, chunk: EncodedPairs, collectors: dict[str, TextCollector], shelf: Shelf) -> None:
    source, target = collectors["source"].adopt(chunk.source), collectors["target"].adopt(chunk.target)
    corpus.chunks.append(_shelved(chunk._replace(source=source, target=target, spacing=Counter()), shelf))
    corpus.skipped.update(chunk.skipped)
    corpus.spacing.update(chunk.spacing)


def _shelved(chunk: EncodedPairs, shelf: Shelf) -> EncodedPairs:
    source, target = _shelved_text(chunk.source, shelf), _shelved_text(chunk.target, shelf)
    return chunk._replace(source=source, target=target, links=shelf.keep(chunk.links))


def _shelved_text(text: EncodedText, shelf: Shelf) -> EncodedText:
    """The list of words is shared and still grows, so it must not be copied."""
    return shelf.keep(text._replace(words=[]))._replace(words=text.words)


def _joined(parts: Iterable[Ragged], tasks: Tasks) -> Ragged:
    rows = Rows(tasks.scratch)
    for part in parts:
        rows.append(part)
    return rows.finish()


def _split(corpus: _Corpus, seed: int, shelf: Shelf) -> tuple[_Corpus, _Corpus]:
    in_dev, in_train = hold_out(np.concatenate([chunk.fingerprints for chunk in corpus.chunks]), seed)
    train = corpus.keeping(in_train, shelf)
    train.skipped += Counter({"repeats a held-out pair": int(np.count_nonzero(~in_dev & ~in_train))})
    return train, _Corpus(corpus.keeping(in_dev, shelf).chunks)


def _require_pairs(corpus: _Corpus, names: Sequence[str]) -> None:
    if corpus.size == 0:
        cause = f"all were skipped ({_listed(corpus.skipped)})" if corpus.skipped else "nothing is there"
        raise InputError(
            f"There is no usable pair in {' and '.join(names)}: {cause}. "
            "Give translated text, a sentence to a segment."
        )


def _refuse_one_based(links: Ragged, name: str) -> None:
    """Such links are all in range if no last word happens to be linked."""
    blocks = (links.tokens[block] for block in row_blocks(len(links.tokens)))
    if all((block >> LINK_SHIFT).all() and (block & LINK_MASK).all() for block in blocks):
        raise InputError(
            f"{name}, line 1 to the end: no link has position 0, so the links look 1-based. "
            "Subtract 1 from every position."
        )


def _report(train: _Corpus, dev: _Corpus) -> dict[str, Any]:
    words = {f"{side}_words": sum(len(text.sentences.tokens) for text in train.texts(side)) for side in SIDES}
    log.info("%s pairs to train on and %s for dev", f"{train.size:,}", f"{dev.size:,}")
    for name, corpus in (("the corpus", train), ("the dev set", dev)):
        if corpus.skipped:
            log.info("Skipped in %s: %s", name, _listed(corpus.skipped))
    skips = {"skipped": dict(sorted(train.skipped.items())), "dev_skipped": dict(sorted(dev.skipped.items()))}
    return {"pairs": train.size, "dev_pairs": dev.size, **words, **skips}


def _listed(skipped: Counter[str]) -> str:
    return "; ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common())
