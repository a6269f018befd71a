"""Translating text with a model on this machine."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np

from sinuhe.corpus.lines import MAX_LINE_BYTES
from sinuhe.corpus.processor import OutputWord, TextProcessor
from sinuhe.decode.decoder import DEFAULT_BEAM
from sinuhe.decode.features import FEATURES, features_of, weight_vector
from sinuhe.errors import InputError
from sinuhe.pipeline.loading import load_decoder, load_feature_weights
from sinuhe.pipeline.read_ahead import ReadAhead
from sinuhe.pipeline.translation import Options, Translation
from sinuhe.storage.directory import ModelDirectory

TRANSLATION_FILES = (
    *("prepare/source-words", "prepare/target-words", "prepare/text"),
    *("extract/table.", "extract/contexts.", "extract/phrases.", "extract/reordering", "extract/lexical."),
    *("embed/", "lm/", "weights/", "tune/"),
)

_PIECES_AT_ONCE = 64


class _Reading(NamedTuple):
    """One way to translate some consecutive pieces of a line."""

    score: float
    features: list[float]
    outputs: list[list[OutputWord]]


class Translator:
    """A loaded model. It is safe to use from several threads."""

    def __init__(
        self, directory: ModelDirectory, weights: np.ndarray | None = None, workers: int = 1
    ) -> None:
        self.settings = directory.settings
        self._decoder = load_decoder(directory, weights)
        self._text = TextProcessor.load(directory)
        self._weights = {
            mode: weight_vector(named) for mode, named in load_feature_weights(directory).items()
        }
        self._workers = workers

    @overload
    def translate(self, text: str, *, mode: str = ..., beam: int | None = ...) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def translate(self, text: Iterable[str], *, mode: str = ..., beam: int | None = ...) -> list[str]: ...

    def translate(
        self, text: str | Iterable[str], *, mode: str = "beam", beam: int | None = None
    ) -> str | list[str]:
        """A string, line by line; or a list with the translation of each of several segments."""
        options = Options(mode, beam)
        if isinstance(text, str):
            return "\n".join(nbest[0].text for nbest in self.translate_batch(text.split("\n"), options))
        return [nbest[0].text for nbest in self.translate_stream(list(text), options)]

    def translate_stream(self, lines: Iterable[str], options: Options) -> Iterator[list[Translation]]:
        """Each line's translations, best first: in order, and as soon as they are there."""
        reader = ReadAhead(lines)
        running: deque[Future[list[list[Translation]]]] = deque()
        threads = ThreadPoolExecutor(self._workers)
        try:
            while not reader.ended or running:
                while len(running) <= self._workers and (chunk := reader.take(block=not running)):
                    running.append(threads.submit(self.translate_batch, chunk, options))
                if running:
                    yield from running.popleft().result()
        finally:
            reader.stop()
            threads.shutdown(cancel_futures=True)
        if reader.failure:
            raise reader.failure

    def translate_batch(self, lines: Sequence[str], options: Options) -> list[list[Translation]]:
        if any(len(line) > MAX_LINE_BYTES for line in lines):
            raise InputError("A line is over the limit of 1 MB. Break it into paragraphs.")
        segments = [self._text.split(line) for line in lines]
        readings = self._decode([piece for segment in segments for piece in segment.pieces], options)
        names = [FEATURES[number].name for number in features_of(options.mode)]
        translations = []
        for segment in segments:
            pieces = list(islice(readings, len(segment.pieces))) or [[_Reading(0.0, [0.0] * len(names), [])]]
            translations.append(
                [
                    Translation(
                        self._text.join(segment, outputs), score, dict(zip(names, values, strict=True))
                    )
                    for score, values, outputs in _combine(pieces, options.nbest)
                ]
            )
        return translations

    def _decode(self, pieces: list[list[str]], options: Options) -> Iterator[list[_Reading]]:
        weights, columns = self._weights[options.mode], features_of(options.mode)
        for first in range(0, len(pieces), _PIECES_AT_ONCE):
            problem = self._decoder.pose(pieces[first : first + _PIECES_AT_ONCE])
            results = self._decoder.solve(
                problem, options.mode, weights, options.beam or DEFAULT_BEAM, options.nbest
            )
            ids, sources, copied = (results.words[field].tolist() for field in ("word", "source", "copied"))
            words = list(
                map(OutputWord._make, zip(problem.target_words.words_of(ids), sources, copied, strict=True))
            )
            outputs = ([words[begin:end]] for begin, end in pairwise(results.word_offsets.tolist()))
            readings = list(
                map(_Reading, results.scores.tolist(), results.features[:, columns].tolist(), outputs)
            )
            yield from (readings[begin:end] for begin, end in pairwise(results.first.tolist()))


def load(model: Path | str, *, workers: int = 1) -> Translator:
    """Open a model, to translate with this many threads."""
    return Translator(ModelDirectory(model), workers=workers)


def _combine(pieces: list[list[_Reading]], count: int) -> list[_Reading]:
    """The best readings of a line, from the ranked readings of each of its pieces."""
    if len(pieces) == 1:
        return pieces[0]
    lefts, rights = _combine(pieces[: len(pieces) // 2], count), _combine(pieces[len(pieces) // 2 :], count)
    # A pair of ranks is beaten by every pair of lower ranks, which rules most of them out.
    pairs = [(left, right) for rank, left in enumerate(lefts, 1) for right in rights[: count // rank]]
    return [
        _Reading(
            left.score + right.score,
            np.add(left.features, right.features).tolist(),
            left.outputs + right.outputs,
        )
        for left, right in heapq.nlargest(count, pairs, key=lambda pair: pair[0].score + pair[1].score)
    ]
