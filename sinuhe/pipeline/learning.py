"""Turning taught pairs into corrections: what is new in them, held against the model's own translation."""

from collections.abc import Container, Iterator, Sequence

from sinuhe.corpus.pieces import MAX_TOKENS
from sinuhe.corpus.segments import Output, Segment
from sinuhe.errors import InputError
from sinuhe.pipeline.decoding import Decoded, decode
from sinuhe.pipeline.engine import Engine
from sinuhe.pipeline.pair_alignment import Links, PairAligner
from sinuhe.pipeline.teaching import Taught
from sinuhe.pipeline.translation import Options
from sinuhe.progress import log
from sinuhe.storage.corrections import Correction, TaughtPhrase

_MOST_IN_A_SMALL_EDIT = 2  # words, apart from function words
_UNHEARD_OF = 0.01


def learn(engine: Engine, pairs: Sequence[tuple[str, str]]) -> list[Correction]:
    for source, target in pairs:
        _check(source, target)
    # Drafts ignore earlier corrections, so that each correction stands if another is removed.
    segments = [engine.text.split(source) for source, _ in pairs]
    drafts = decode(engine.search(Options()), segments, Taught({}))
    taught = engine.watcher.current().sources()
    corrections = []
    for (source, target), draft in zip(pairs, drafts, strict=True):
        translation = engine.text.split_target(target)
        if _markup(draft.segment) != _markup(translation):
            log.warning("%.80r and its correction do not have the same placeholders and tags.", source)
        phrases = {
            phrase.source: phrase
            for sentence in _sentence_pairs(draft, translation)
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


def _markup(segment: Segment) -> list[str]:
    return sorted([*(tag.text for tag in segment.tags), *(segment.tokens[at].text for at in segment.kept)])


def _sentence_pairs(draft: Decoded, translation: Segment) -> Iterator[tuple[list[str], list[str], Output]]:
    """The whole text if it is short; else piece by piece, if both sides have as many."""
    outputs = [ranking[0].output() for ranking in draft.rankings]
    source, target = draft.segment.words(), translation.words()
    if 0 < len(source) <= MAX_TOKENS and 0 < len(target) <= MAX_TOKENS:
        rows = [
            (word, piece.start + position, copied)
            for piece, output in zip(draft.segment.ranges(), outputs, strict=True)
            for word, position, copied in zip(*output, strict=True)
        ]
        yield source, target, Output(*zip(*rows, strict=True)) if rows else Output((), (), ())
    elif len(outputs) == len(translation.pieces):
        yield from zip(draft.segment.pieces, translation.pieces, outputs, strict=True)


def _new_phrases(
    aligner: PairAligner, source: Sequence[str], target: Sequence[str], draft: Output, taught: Container[str]
) -> Iterator[TaughtPhrase]:
    """Those that the draft does not have, and those that overrule what was `taught` before."""
    links = aligner.align(source, target, draft)
    target = _in_usual_case(target, links, draft)
    drafted = f" {' '.join(draft.words)} ".lower()
    changed = {word for word in aligner.major_words(target) if f" {word.lower()} " not in drafted}
    for source_span, target_span in aligner.phrases(source, target, links):
        words, translation = (
            source[source_span.start : source_span.stop],
            target[target_span.start : target_span.stop],
        )
        phrase = TaughtPhrase(" ".join(words), " ".join(translation), False, 0)
        if f" {phrase.target} ".lower() not in drafted:
            replaced = [
                word for word, at in zip(draft.words, draft.sources, strict=True) if at in source_span
            ]
            yield phrase._replace(
                is_new=True, terms=_count_terms(aligner, words, translation, replaced, changed)
            )
        elif phrase.source.lower() in taught:
            yield phrase


def _count_terms(
    aligner: PairAligner, source: Sequence[str], target: Sequence[str], replaced: list[str], changed: set[str]
) -> int:
    """The words chosen on purpose: those of a small edit, and the unheard-of ones of a rewrite."""
    chosen = [word for word in target if word in changed]
    if (kept := aligner.major_words(replaced)) and set(kept) <= set(target):  # words were only added
        return sum(not aligner.knows(word) for word in chosen)
    if len(changed) <= _MOST_IN_A_SMALL_EDIT:
        return len(chosen)
    return sum(aligner.likelihood(word, source) < _UNHEARD_OF for word in chosen)


def _in_usual_case(target: Sequence[str], links: Links, draft: Output) -> Sequence[str]:
    """Truecasing cannot tell the case of a new first word, but the word that it replaces can."""
    sources = {source for source, position in links if position == 0}
    replaced = [word for word, source, copied in zip(*draft, strict=True) if source in sources and not copied]
    if replaced and replaced[-1].islower() and target[0].istitle():
        return [target[0].lower(), *target[1:]]
    return target
