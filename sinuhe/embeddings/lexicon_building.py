"""Ranking the translations of every source word that has a vector, and telling names from other words."""

from typing import NamedTuple

import numpy as np

from sinuhe.embeddings.aligned_words import AlignedWords
from sinuhe.embeddings.language import Language
from sinuhe.embeddings.lexicon import NO_CANDIDATE, Candidates, Lexicon
from sinuhe.embeddings.morphology import KnownWords, Morphology, learn_morphology
from sinuhe.embeddings.neighbours import Matches, nearest
from sinuhe.embeddings.retrieval import Retrieval, hubness

KEPT = 5
_FREQUENT_TARGETS = 12_000  # of the vectors' words, and as many of the corpus's
_PIVOTS = 5000
_BLOCK_ROWS = 16_384
_CASE_VOTERS = 5

# Added to a cosine. They were chosen by how often the best candidate is in a dev reference.
_SEEN_BONUS = 0.04
_LOG_COUNT_BONUS = 0.015
_MOST_COUNTED = 50  # or function words would win
_LINK_BONUS = 0.8

# Below these, a candidate is seldom right, and copying at least keeps the word.
_LEAST_SCORE = 0.22
_LEAST_TRAINED_SCORE = 0.45

_TWIN_MARGIN = 0.1
_NAME_VOTES = 3
_SURE_SCORE = 0.35


class _Targets(NamedTuple):
    """The words that may be proposed."""

    numbers: dict[str, int]  # from lower case
    matrix: np.ndarray  # float32[targets, dimensions]
    counts: np.ndarray  # in the corpus
    penalties: np.ndarray  # CSLS's hubness, less the bonuses for being in the corpus


def build_lexicon(
    source: Language, target: Language, aligned: AlignedWords, source_language: str, *, trained: bool
) -> Lexicon:
    """`trained` says that the vectors come from the model's own text, which makes them less trustworthy."""
    least_score = _LEAST_TRAINED_SCORE if trained else _LEAST_SCORE
    words = {word: number for number, word in enumerate(source.translatable)}
    if not words or not target.translatable:
        nothing = Candidates(np.zeros((0, KEPT), np.int32), np.zeros((0, KEPT), np.float16))
        return Lexicon(KnownWords(), [], nothing, Morphology({}, 0), source_language, least_score)
    rows = np.fromiter(source.translatable.values(), np.int64)
    targets = _targets(target, source.vectors.matrix[rows[:_PIVOTS]])
    blocks = [
        nearest(
            source.vectors.matrix[rows[first : first + _BLOCK_ROWS]], targets.matrix, KEPT, targets.penalties
        )
        for first in range(0, len(rows), _BLOCK_ROWS)
    ]
    matches = Matches(*map(np.concatenate, zip(*blocks, strict=True)))
    names = _names(source, target, targets, matches)
    for word, (translation, share) in _linked_translations(source, target, aligned).items():
        if word in words:
            names[words[word]] = translation == word or _alike_in_count(word, source, target)
            if translation in targets.numbers:
                vector = source.vectors.matrix[source.translatable[word]]
                _promote(matches, words[word], targets, targets.numbers[translation], vector, share)

    lowered, forms = list(targets.numbers), _target_forms(target, targets)
    best = zip(words, matches.rows.tolist(), names.tolist(), strict=True)
    morphology = learn_morphology({word: [lowered[at] for at in row] for word, row, name in best if not name})
    matches.rows[names] = NO_CANDIDATE
    ranked = Candidates(matches.rows, matches.scores.astype(np.float16))
    return Lexicon(KnownWords(words), forms, ranked, morphology, source_language, least_score)


def _targets(target: Language, pivots: np.ndarray) -> _Targets:
    in_corpus = [word for word in target.usual_ids if word in target.translatable]
    words = list(dict.fromkeys(in_corpus[:_FREQUENT_TARGETS] + list(target.translatable)[:_FREQUENT_TARGETS]))
    matrix = target.vectors.matrix[[target.translatable[word] for word in words]]
    counts = np.array(
        [target.counts[target.usual_ids[word]] if word in target.usual_ids else 0 for word in words]
    )
    bonuses = _SEEN_BONUS * (counts > 0) + _LOG_COUNT_BONUS * np.log1p(np.minimum(counts, _MOST_COUNTED))
    penalties = hubness(matrix, pivots, Retrieval("csls")) - bonuses
    return _Targets({word: number for number, word in enumerate(words)}, matrix, counts, penalties)


def _names(source: Language, target: Language, targets: _Targets, matches: Matches) -> np.ndarray:
    """bool[source words]: those that are the same in both languages, or that lie among such words.

    A word's twin is the target word of the same spelling. A name's twin is about as close as its best
    candidate. A name without a twin has no good candidate, and most of those that it has are names.
    """
    cosines = (matches.scores + targets.penalties[matches.rows]).max(axis=1)
    names = np.zeros(len(cosines), np.bool_)
    name_like = np.zeros(len(targets.numbers), np.bool_)
    for number, (word, row) in enumerate(source.translatable.items()):
        if word in target.translatable:
            twin = source.vectors.matrix[row] @ target.vectors.matrix[target.translatable[word]]
            names[number] = twin >= cosines[number] - _TWIN_MARGIN
            if names[number] and word in targets.numbers:
                name_like[targets.numbers[word]] = True
    name_like &= targets.counts <= 1
    among_names = name_like[matches.rows].sum(axis=1) >= _NAME_VOTES
    return names | (among_names & (matches.scores[:, 0] < _SURE_SCORE))


def _alike_in_count(word: str, source: Language, target: Language) -> bool:
    """A name is about as frequent on both sides of the corpus, even where the aligner mislinked it."""
    if word not in target.usual_ids:
        return False
    fewer, more = sorted(side.counts[side.usual_ids[word]] for side in (source, target))
    return more <= 2 * fewer


def _linked_translations(
    source: Language, target: Language, aligned: AlignedWords
) -> dict[str, tuple[str, float]]:
    """In lower case, with the share of the word's links. Of a word's forms, the most linked one wins."""
    order = np.argsort(aligned.counts, kind="stable")
    entries = zip(
        *(column[order].tolist() for column in (aligned.sources, aligned.targets, aligned.shares)),
        strict=True,
    )
    return {
        source.words[word].lower(): (target.words[other].lower(), share) for word, other, share in entries
    }


def _promote(
    matches: Matches, word: int, targets: _Targets, number: int, vector: np.ndarray, share: float
) -> None:
    """Add the links' evidence for target `number`. Vectors of a small corpus know far less than its links."""
    scores = dict(zip(matches.rows[word].tolist(), matches.scores[word].tolist(), strict=True))
    scores[number] = float(vector @ targets.matrix[number] - targets.penalties[number]) + _LINK_BONUS * share
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)[: matches.rows.shape[1]]
    matches.rows[word], matches.scores[word] = ranked, [scores[row] for row in ranked]


def _target_forms(target: Language, targets: _Targets) -> list[str]:
    """Each target in the case that the corpus gives it, or would give it."""
    in_corpus = np.array([word in target.usual_ids for word in targets.numbers])
    forms = [
        target.words[target.usual_ids[word]]
        if word in target.usual_ids
        else target.vectors.words[target.translatable[word]]
        for word in targets.numbers
    ]
    capitals = np.array([form != form.lower() for form in forms])
    if not capitals[in_corpus].any():
        return list(targets.numbers)
    if not capitals[~in_corpus].any():
        # The vectors are in lower case. Nouns lie among nouns, and names among names.
        voters = nearest(targets.matrix[~in_corpus], targets.matrix[in_corpus], _CASE_VOTERS).rows
        for number in np.flatnonzero(~in_corpus)[capitals[in_corpus][voters].mean(axis=1) > 0.5]:
            forms[number] = forms[number].capitalize()
    return forms
