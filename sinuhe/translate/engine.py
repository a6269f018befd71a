"""A batch of segments, from plans through the decoder to translations."""

import heapq
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from sinuhe.corpus.memory import TranslationMemory
from sinuhe.corpus.shares import shares_of
from sinuhe.decode.decoder import DEFAULT_BEAM
from sinuhe.decode.features import FEATURES, weight_vector
from sinuhe.storage.directory import ModelDirectory
from sinuhe.text.checker import Checker
from sinuhe.text.counts import Plural
from sinuhe.text.processor import TextProcessor
from sinuhe.text.segments import Output, Segment
from sinuhe.translate.checking import findings_of
from sinuhe.translate.decoding import Batch, Hypothesis, Search, decode
from sinuhe.translate.examples import load_matcher, uses_matches
from sinuhe.translate.explain.details import Details
from sinuhe.translate.explain.evidence import CONFIDENCE_NBEST, Evidence
from sinuhe.translate.explain.match import best_match
from sinuhe.translate.forms.forms import Forms
from sinuhe.translate.glossary import Glossary
from sinuhe.translate.loading import load_decoder, load_feature_weights, with_partner
from sinuhe.translate.messages import assembled, find_messages, planned
from sinuhe.translate.options import Options
from sinuhe.translate.pair_alignment import PairAligner
from sinuhe.translate.planning import Part, Planner, Recalled
from sinuhe.translate.results import Origin, Translation
from sinuhe.translate.supplement.memory import UpdatedMemory
from sinuhe.translate.supplement.stored import Additions, Supplement, entries_of, load_part
from sinuhe.translate.supplement.wording import OwnWording
from sinuhe.translate.teach.evidence import TaughtExamples
from sinuhe.translate.teach.recall import Watcher
from sinuhe.translate.term_checks import with_terms

_GLOSSARIES_KEPT = 4


# One way to translate some consecutive pieces: its score, and a hypothesis for each.
_Reading = tuple[float, list[Hypothesis]]


class Engine:
    def __init__(self, directory: ModelDirectory, weights: np.ndarray | None = None) -> None:
        self.decoder = with_partner(directory, load_decoder(directory, weights))
        self.settings = directory.settings
        self.text = TextProcessor.load(directory, self.decoder.source, self.decoder.target)
        trained, additions = TranslationMemory.load(directory), load_part(directory, Additions)
        supplement = (
            load_part(directory, Supplement)
            if directory.has_corpus and shares_of(directory).background
            else None
        )
        wording = OwnWording(supplement, self.decoder, self.text) if supplement else None
        self.memory, self.watcher = UpdatedMemory(trained, entries_of(additions), wording), Watcher(directory)
        self.lexical = self.decoder.roles.lexical
        self.aligner = PairAligner(directory, self.decoder.source, self.decoder.target, self.lexical)
        matcher, words = None, None
        if uses_matches(directory):
            matcher, words = load_matcher(directory, self.decoder, trained, additions, wording)
        matching = self.decoder._replace(matcher=matcher)
        self._examples = TaughtExamples(self.settings, matching, words, self.text, self.aligner)
        self._named_weights = load_feature_weights(directory)
        self._weights = {mode: weight_vector(named) for mode, named in self._named_weights.items()}
        self.forms = Forms(self.settings, self.text, self.decoder)
        self._glossary = lru_cache(_GLOSSARIES_KEPT)(
            partial(Glossary, text=self.text, forms=self.forms.terms)
        )

    def search(self, options: Options) -> Search:
        beam, decoder = options.beam or DEFAULT_BEAM, self.decoder
        if options.memory and options.mode == "beam":
            decoder = self._examples.decoder_for(self.watcher.current())
        search = Search(decoder, options.mode, self._weights[options.mode], beam, options.nbest)
        # With networks, the best translation does not depend on `nbest`, so one search gives its rivals too.
        if options.details and decoder.ensemble and search.limits == ("beam", DEFAULT_BEAM, 1):
            return search._replace(nbest=CONFIDENCE_NBEST)
        return search

    def planner(self, options: Options) -> Planner:
        glossary = self._glossary(tuple(options.glossary)) if options.glossary else None
        memory = self.memory if options.memory else None
        plural = Plural(options.plural) if options.plural else None
        return Planner(
            self.text,
            self.forms,
            self.watcher.current(),
            memory,
            glossary,
            options.placeholders,
            options.context,
            plural,
        )

    def checker(self, placeholders: Sequence[str] = ()) -> Checker:
        return Checker(
            self.settings.source_language,
            self.settings.target_language,
            placeholders=placeholders,
            target_words=self.decoder.target.ids,
            tokenized=self.settings.tokenized,
        )

    def evidence(self, hypothesis: Hypothesis) -> Evidence:
        batch, piece, _ = hypothesis
        search = Search(batch.decoder, "beam", self._weights["beam"], DEFAULT_BEAM, CONFIDENCE_NBEST)
        # Without networks, a short list is searched again with no margin, and so holds other rivals.
        if batch.limits != search.limits or not batch.decoder.ensemble:
            batch, piece = Batch(search, batch.pieces[piece : piece + 1]), 0
        return Evidence(search, hypothesis, batch.ranking(piece))

    def run(self, segments: Sequence[str], options: Options) -> list[list[Translation]]:
        """Each segment's translations, best first. All text takes this route."""
        planner, checker = self.planner(options), self.checker(options.placeholders)
        messages = find_messages(segments, planner, self.settings)
        texts = planned(segments, messages, planner)
        plans = [plan for _, plan in texts]
        lines = [content for plan in plans for _, content in plan if isinstance(content, Segment)]
        rankings, results = iter(decode(self.search(options), lines, planner.taught)), []
        for text, plan in texts:
            ranked = [
                next(rankings) for _, content in plan if isinstance(content, Segment) for _ in content.pieces
            ]
            distinct: dict[str, Translation] = {}  # other tokens may be written the same
            for reading in _combine(ranked, options.nbest):
                translation = self._translation(text, plan, reading, options, checker)
                distinct.setdefault(translation.text, translation)
            results.append(list(distinct.values()))
        results = assembled(segments, messages, results, checker)
        if planner.glossary is None:
            return results
        decoding = replace(options, memory=False, nbest=1, details=False)
        return with_terms(segments, results, planner, partial(self.run, options=decoding))

    def _translation(
        self, source: str, plan: list[Part], reading: _Reading, options: Options, checker: Checker
    ) -> Translation:
        score, hypotheses = reading
        details = Details(self.text, self.lexical, self.aligner) if options.details else None
        outputs = list(map(Hypothesis.output, hypotheses))
        text = self._write(plan, outputs, hypotheses, details)
        features = _features(hypotheses, self._named_weights[options.mode]) if options.wants_features else {}
        origin = "model" if hypotheses else _origin_of(plan)
        findings = findings_of(checker, source, text, plan, outputs, options.details)
        if details is None:
            return Translation(text, score, features, origin, None, (), (), findings)
        words, phrases = tuple(details.words), tuple(details.phrases)
        confidence, match = details.confidence(), best_match(hypotheses)
        return Translation(text, score, features, origin, confidence, words, phrases, findings, match=match)

    def _write(
        self, plan: list[Part], outputs: list[Output], hypotheses: list[Hypothesis], details: Details | None
    ) -> str:
        text, done = "", 0
        for start, content in plan:
            if isinstance(content, Segment):
                own = slice(done, done := done + len(content.pieces))
                if details:
                    written = self.forms.write(content, outputs[own])
                    details.add_decoded(
                        content, map(self.evidence, hypotheses[own]), written, (start, len(text))
                    )
                    text += written.text()
                else:
                    text += self.forms.text(content, outputs[own])
            elif isinstance(content, Recalled):
                if details:
                    details.add_recalled(content, (start, len(text)))
                text += content.target
            else:
                if details:
                    details.add_copied(content, (start, len(text)))
                text += content
        return text


def _origin_of(plan: list[Part]) -> Origin:
    """Of a segment in which nothing was decoded."""
    origins = {part.content.origin for part in plan if isinstance(part.content, Recalled)}
    return "model" if "model" in origins or not origins else "taught" if "taught" in origins else "memory"


def _features(hypotheses: list[Hypothesis], names: Container[str]) -> dict[str, float]:
    values = sum((each.batch.results.features[each.row] for each in hypotheses), np.zeros(len(FEATURES)))
    return {
        each.name: float(value) for each, value in zip(FEATURES, values, strict=True) if each.name in names
    }


def _combine(rankings: list[list[Hypothesis]], count: int) -> list[_Reading]:
    """The best readings of a segment, from the ranked hypotheses of each of its pieces."""
    if len(rankings) < 2:
        return [(each.score, [each]) for each in rankings[0][:count]] if rankings else [(0.0, [])]
    middle = len(rankings) // 2
    lefts, rights = _combine(rankings[:middle], count), _combine(rankings[middle:], count)
    # A pair of ranks is beaten by every pair of lower ranks, which rules most of them out.
    pairs = [(left, right) for rank, left in enumerate(lefts, 1) for right in rights[: count // rank]]
    return [
        (left[0] + right[0], left[1] + right[1])
        for left, right in heapq.nlargest(count, pairs, key=lambda pair: pair[0][0] + pair[1][0])
    ]
