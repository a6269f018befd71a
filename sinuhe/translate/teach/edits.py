"""Turning taught pairs into corrections: what is new in them, held against the model's own translation."""

from collections.abc import Container, Iterator, Sequence

from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.storage.corrections import Correction, TaughtPhrase
from sinuhe.text.pieces import MAX_TOKENS
from sinuhe.text.segments import Output, Segment
from sinuhe.translate.decoding import decode
from sinuhe.translate.engine import Engine
from sinuhe.translate.options import Options
from sinuhe.translate.pair_alignment import Links, PairAligner
from sinuhe.translate.teach.recall import Taught

_MOST_IN_A_SMALL_EDIT = 2  # words, apart from function words
_UNHEARD_OF = 0.01


def learn(engine: Engine, pairs: Sequence[tuple[str, str]]) -> list[Correction]:
    for source, target in pairs:
        _check(source, target)
    # Drafts ignore earlier corrections, so that each correction stands if another is removed.
    segments = [engine.text.split(source) for source, _ in pairs]
    rankings = iter(decode(engine.search(Options()), segments, Taught({})))
    taught = engine.watcher.current().sources()
    corrections = []
    for (source, target), segment in zip(pairs, segments, strict=True):
        translation, draft = (
            engine.text.split_target(target),
            [next(rankings)[0].output() for _ in segment.pieces],
        )
        for finding in engine.checker().check(source, target, target):
            log.warning("%.80r and its correction differ. %s", source, finding.message)
        phrases = {
            phrase.source: phrase
            for sentence in _sentence_pairs(segment, draft, translation)
            for phrase in _new_phrases(engine.aligner, *sentence, taught)
        }
        taught.update(map(str.lower, phrases))
        corrections.append(Correction(source, target, tuple(phrases.values())))
    return corrections


def _check(source: str, target: str) -> None:
    if not source.strip() or not target.strip():
        raise InputError("A correction needs both a source and its translation. One of them is empty.")
    try:
        (source + target).encode()
    except UnicodeError:
        raise InputError("The correction is not valid Unicode. Give it in UTF-8.") from None


def _sentence_pairs(
    segment: Segment, outputs: list[Output], translation: Segment
) -> Iterator[tuple[list[str], list[str], Output]]:
    """The whole text if it is short; else piece by piece, if both sides have as many."""
    source, target = segment.words(), translation.words()
    if 0 < len(source) <= MAX_TOKENS and 0 < len(target) <= MAX_TOKENS:
        rows = [
            (word, piece.start + position, copied)
            for piece, output in zip(segment.ranges(), outputs, strict=True)
            for word, position, copied in zip(*output, strict=True)
        ]
        yield source, target, Output(*zip(*rows, strict=True)) if rows else Output((), (), ())
    elif len(outputs) == len(translation.pieces):
        yield from zip(segment.pieces, translation.pieces, outputs, strict=True)


def _new_phrases(
    aligner: PairAligner, source: Sequence[str], target: Sequence[str], draft: Output, taught: Container[str]
) -> Iterator[TaughtPhrase]:
    """Those that the draft does not have, and those that overrule what was `taught` before."""
    links = aligner.align(source, target, draft)
    if not aligner.knows(target[0]):
        target = _in_usual_case(target, links, draft)
    edit = _Edit(aligner, draft.words, target)
    for source_span, target_span in aligner.phrases(source, target, links):
        words, translation = [source[at] for at in source_span], [target[at] for at in target_span]
        replaced = [word for word, at in zip(draft.words, draft.sources, strict=True) if at in source_span]
        terms = edit.count_terms(words, translation, replaced)
        is_new = terms > 0 or not edit.was_drafted(translation)
        if is_new or " ".join(words).lower() in taught:
            yield TaughtPhrase(" ".join(words), " ".join(translation), is_new, terms)


class _Edit:
    """How a correction differs from the draft, apart from function words."""

    def __init__(self, aligner: PairAligner, draft: Sequence[str], target: Sequence[str]) -> None:
        self._aligner, self._draft = aligner, f" {' '.join(draft)} ".lower()
        kept = set(map(str.lower, target))
        self._added = {word for word in aligner.major_words(target) if not self.was_drafted([word])}
        self._removed = {word for word in aligner.major_words(draft) if word.lower() not in kept}

    def was_drafted(self, words: Sequence[str]) -> bool:
        return f" {' '.join(words)} ".lower() in self._draft

    def count_terms(self, source: list[str], target: list[str], replaced: list[str]) -> int:
        """The choices made on purpose: those of a small edit, and the unheard-of words of a rewrite."""
        aligner = self._aligner
        added, removes = (
            [word for word in target if word in self._added],
            not self._removed.isdisjoint(replaced),
        )
        if added and not removes and aligner.major_words(replaced):  # the draft was only embellished
            return sum(not aligner.knows(word) for word in added)
        if len(self._added) > _MOST_IN_A_SMALL_EDIT:
            return sum(aligner.likelihood(word, source) < _UNHEARD_OF for word in added)
        reorders = replaced != target and sorted(replaced) == sorted(target)
        return len(added) or int(removes or reorders)


def _in_usual_case(target: Sequence[str], links: Links, draft: Output) -> Sequence[str]:
    """Truecasing cannot tell the case of a new first word, but the word that it replaces can."""
    sources = {source for source, position in links if position == 0}
    replaced = [word for word, source, copied in zip(*draft, strict=True) if source in sources and not copied]
    if replaced and replaced[-1].islower() and target[0].istitle():
        return [target[0].lower(), *target[1:]]
    return target
