"""A batch of segments, from plans through the decoder to translations."""

import heapq
from collections.abc import Container, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.stored import load_tables
from sinuhe.corpus.memory import TranslationMemory
from sinuhe.decode.decoder import DEFAULT_BEAM
from sinuhe.decode.features import FEATURES, weight_vector
from sinuhe.storage.directory import ModelDirectory
from sinuhe.text.pieces import MAX_TOKENS
from sinuhe.text.processor import TextProcessor
from sinuhe.text.segments import Segment
from sinuhe.text.tokenizer import split_on_spaces
from sinuhe.translate.decoding import Batch, Decoded, Hypothesis, Search, batches, decode
from sinuhe.translate.explain.details import Details
from sinuhe.translate.explain.evidence import CONFIDENCE_NBEST, Evidence
from sinuhe.translate.glossary import Glossary
from sinuhe.translate.loading import load_decoder, load_feature_weights
from sinuhe.translate.options import Options
from sinuhe.translate.pair_alignment import PairAligner
from sinuhe.translate.planning import Part, Planner, Recalled
from sinuhe.translate.results import Origin, Translation
from sinuhe.translate.teach.recall import Watcher

_GLOSSARIES_KEPT = 4


class _Reading(NamedTuple):
    """One way to translate some consecutive pieces."""

    score: float
    hypotheses: list[Hypothesis]


class Engine:
    def __init__(self, directory: ModelDirectory, weights: np.ndarray | None = None) -> None:
        self.decoder, self.text = load_decoder(directory, weights), TextProcessor.load(directory)
        self.memory, self.watcher = TranslationMemory.load(directory), Watcher(directory)
        self.lexical = load_tables(directory).lexical
        self._is_tokenized = directory.settings.tokenized
        self._named_weights = load_feature_weights(directory)
        self._weights = {mode: weight_vector(named) for mode, named in self._named_weights.items()}
        self._glossary = lru_cache(_GLOSSARIES_KEPT)(partial(Glossary, text=self.text))

    @cached_property
    def aligner(self) -> PairAligner:
        return PairAligner(self.decoder.source, self.decoder.target, self.lexical)

    def search(self, options: Options) -> Search:
        beam = options.beam or DEFAULT_BEAM
        return Search(self.decoder, options.mode, self._weights[options.mode], beam, options.nbest)

    def planner(self, options: Options) -> Planner:
        glossary = self._glossary(tuple(options.glossary)) if options.glossary else None
        return Planner(self.text, self.watcher.current(), self.memory if options.memory else None, glossary)

    def evidence(self, hypothesis: Hypothesis) -> Evidence:
        search, (batch, piece, _) = self.search(Options(nbest=CONFIDENCE_NBEST)), hypothesis
        rivals = Batch(search, batch.pieces[piece : piece + 1], batch.suggestions[piece : piece + 1])
        return Evidence(search, hypothesis, rivals.hypotheses(0))

    def translate(self, segments: Sequence[str], options: Options) -> list[list[Translation]]:
        planner = self.planner(options)
        is_bare = not (options.wants_features or options.glossary or planner.taught.corrections)
        if self._is_tokenized and is_bare:
            return self._translate_tokens(segments, planner, options)
        return self._translate(segments, planner, options)

    def _translate_tokens(
        self, segments: Sequence[str], planner: Planner, options: Options
    ) -> list[list[Translation]]:
        """The same result, without the work that a line of tokens does not need."""
        results: list[list[Translation]] = [[]] * len(segments)
        numbers, pieces, others = [], [], []
        for number, segment in enumerate(segments):
            words = split_on_spaces(segment)
            if 0 < len(words) <= MAX_TOKENS and "\n" not in segment and not planner.recall(segment):
                numbers.append(number)
                pieces.append(words)
            else:
                others.append(number)
        places = iter(numbers)
        for batch in batches(self.search(options), pieces):
            for (begin, end), score, number in zip(
                pairwise(batch.offsets), batch.scores, places, strict=False
            ):
                results[number] = [Translation(" ".join(batch.words[begin:end]), score)]
        rest = self._translate([segments[number] for number in others], planner, options) if others else []
        for number, translations in zip(others, rest, strict=True):
            results[number] = translations
        return results

    def _translate(
        self, segments: Sequence[str], planner: Planner, options: Options
    ) -> list[list[Translation]]:
        plans = [planner.plan(segment) for segment in segments]
        lines = [[part.content for part in plan if isinstance(part.content, Segment)] for plan in plans]
        decoded = iter(decode(self.search(options), [line for own in lines for line in own], planner.taught))
        return [
            list(self._translations(plan, list(islice(decoded, len(own))), options))
            for plan, own in zip(plans, lines, strict=True)
        ]

    def _translations(
        self, plan: list[Part], lines: list[Decoded], options: Options
    ) -> Iterator[Translation]:
        rankings = [ranking for line in lines for ranking in line.rankings]
        for score, hypotheses in _combine(rankings, options.nbest):
            details = Details(self.text, self.lexical, lambda: self.aligner) if options.details else None
            text = "".join(self._write(plan, iter(lines), iter(hypotheses), details))
            features = (
                _features(hypotheses, self._named_weights[options.mode]) if options.wants_features else {}
            )
            origin = "model" if lines else _origin_of(plan)
            if details is None:
                yield Translation(text, score, features, origin)
            else:
                words, phrases = tuple(details.words), tuple(details.phrases)
                yield Translation(text, score, features, origin, details.confidence(), words, phrases)

    def _write(
        self,
        plan: list[Part],
        lines: Iterator[Decoded],
        hypotheses: Iterator[Hypothesis],
        details: Details | None,
    ) -> Iterator[str]:
        size = 0
        for start, content in plan:
            if isinstance(content, str):
                text = content
            elif isinstance(content, Recalled):
                text = content.target
                if details:
                    details.add_recalled(content, (start, size))
            else:
                segment = next(lines).segment
                own = list(islice(hypotheses, len(segment.pieces)))
                written = self.text.write(segment, [hypothesis.output() for hypothesis in own])
                text = written.text()
                if details:
                    details.add_decoded(segment, map(self.evidence, own), written, (start, size))
            size += len(text)
            yield text


def _origin_of(plan: list[Part]) -> Origin:
    """Of a segment in which nothing was decoded."""
    origins = {part.content.origin for part in plan if isinstance(part.content, Recalled)}
    return "taught" if "taught" in origins else "memory" if origins else "model"


def _features(hypotheses: list[Hypothesis], names: Container[str]) -> dict[str, float]:
    values = sum((each.batch.results.features[each.row] for each in hypotheses), np.zeros(len(FEATURES)))
    return {
        each.name: float(value) for each, value in zip(FEATURES, values, strict=True) if each.name in names
    }


def _combine(rankings: list[list[Hypothesis]], count: int) -> list[_Reading]:
    """The best readings of a segment, from the ranked hypotheses of each of its pieces."""
    if len(rankings) < 2:
        return [_Reading(each.score, [each]) for each in rankings[0]] if rankings else [_Reading(0.0, [])]
    middle = len(rankings) // 2
    lefts, rights = _combine(rankings[:middle], count), _combine(rankings[middle:], count)
    # A pair of ranks is beaten by every pair of lower ranks, which rules most of them out.
    pairs = [(left, right) for rank, left in enumerate(lefts, 1) for right in rights[: count // rank]]
    return [
        _Reading(left.score + right.score, left.hypotheses + right.hypotheses)
        for left, right in heapq.nlargest(count, pairs, key=lambda pair: pair[0].score + pair[1].score)
    ]
