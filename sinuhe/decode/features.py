"""The decoders' features: their names, starting weights, and the values that an occurrence has.

Search and n-best lists share this code. Each value passes through `charge`, which weights it, and
also records it when given a feature vector.
"""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import inline
from sinuhe.biphrases.reordering import Reordering
from sinuhe.biphrases.table import (
    LEXICAL_FORWARD,
    LEXICAL_REVERSE,
    LOG_COUNT,
    LOG_TARGET_COUNT,
    SILENT_TOKENS,
    SPOKEN_TOKENS,
    Phrases,
)
from sinuhe.decode.verdicts import commas_in
from sinuhe.model.chains import Chart
from sinuhe.model.features import Model

POSTERIOR_FLOOR = 1e-5


class Feature(NamedTuple):
    name: str
    beam: float | None  # starting weight. None: only the partner of `--preset neural` uses it
    vanilla: float | None  # None: the vanilla decoder does not use it
    least: float  # that tuning may choose


FEATURES: list[Feature] = []


def _feature(name: str, beam: float | None, vanilla: float | None = None, least: float = -np.inf) -> int:
    FEATURES.append(Feature(name, beam, vanilla, least))
    return len(FEATURES) - 1


MODEL = _feature("model", 1.5, 1.0)
POSTERIOR = _feature("posterior", 2.0)
WORDS = _feature("words", 10.0, 2.0)
SILENT_WORDS = _feature("silent", -0.8, 0.5)
COMMAS = _feature("commas", 0.0, 0.0)
DROPPED_COMMAS = _feature("dropped-commas", -2.0, -0.5)
LEXICAL = _feature("lexical", 1.0, 0.3)
REVERSE_LEXICAL = _feature("reverse-lexical", 0.3, 0.0)
REVERSE_FREQUENCY = _feature("reverse-frequency", 1.6, 0.2)
SINGLETONS = _feature("singletons", -3.0, -1.0)
EMBEDDING = _feature("embedding", 0.0, 0.0)
REVERSE_EMBEDDING = _feature("reverse-embedding", 0.0, 0.0)
COPIES = _feature("copies", -5.0, -3.0)
LEXICON_WORDS = _feature("lexicon-words", -5.0, -2.0)
EMBEDDING_WORDS = _feature("embedding-words", -12.0, -3.0)
SIMILARITY = _feature("similarity", 10.0, 3.0)
SUGGESTIONS = _feature("suggestions", 1.0, 1.0)  # no dev sentence has it, so tuning leaves it at 1
LANGUAGE_MODEL = _feature("language-model", 2.8)
UNKNOWN_TO_LM = _feature("unknown-to-lm", 0.0)
NEURAL_WORDS = _feature("neural-forward", 5.5)  # the five follow the neural EXAMPLES
NEURAL_JUMPS = _feature("neural-forward-jumps", 4.0)
RESCORING = _feature("neural-backward", 0.0)
_feature("neural-backward-jumps", 0.0)
_feature("neural-reverse", 0.0)
DISTORTION = _feature("distortion", 0.3, least=0.1)  # rewarded jumps would scramble copied words
REORDERING = _feature("backward-monotone", 0.8)  # the six follow the columns of the reordering table
_feature("backward-swap", 0.5)
_feature("backward-other", 0.8)
_feature("forward-monotone", 0.8)
_feature("forward-swap", 0.5)
_feature("forward-other", 0.8)
STEPS = _feature("steps", 0.0)
OVERLAPS = _feature("overlaps", 0.0)
FOREIGN_WORDS = _feature("background-words", 0.0)  # those that the user's own text lacks
MATCH_WORDS = _feature("match-words", 6.0)
MATCH_PAIRS = _feature("match-pairs", 5.0)
MATCH_RUNS = _feature("match-runs", 2.0)
MATCH_LENGTH = _feature("match-length", -8.0)
STRETCHES = _feature("match-stretches", -4.0)
STRETCH_WORDS = _feature("match-stretch-words", -2.0)
STRETCH_LIKENESS = _feature("match-stretch-likeness", 3.0)
REPAIRS = _feature("match-repairs", -20.0)
REPAIR_LIKENESS = _feature("match-repair-likeness", 20.0)
REPAIR_GAPS = _feature("match-repair-gaps", -2.0)
TRANSFORMER = _feature("transformer", None, least=0.3)
SHARED_NGRAMS = _feature("shared-1-grams", None, least=0.0)  # expected counts in the decoder's list
_feature("shared-2-grams", None, least=0.0)
_feature("shared-3-grams", None, least=0.0)
_feature("shared-4-grams", None, least=0.0)
CONSENSUS = _feature("consensus", None, least=0.0)  # with the other candidates
LIST_ODDS = _feature("list-odds", None, least=0.0)  # against the head of that list
UNLISTED = _feature("unlisted", None)
HELD_BACK = _feature("held-back", None)  # keeps what may not win behind the winner

NEURAL_FEATURES = [feature.name for feature in FEATURES if feature.name.startswith("neural-")]
MATCH_FEATURES = [feature.name for feature in FEATURES if feature.name.startswith("match-")]


def features_of(mode: str) -> list[int]:
    return [number for number, feature in enumerate(FEATURES) if getattr(feature, mode) is not None]


def starting_weights(mode: str) -> dict[str, float]:
    return {FEATURES[number].name: getattr(FEATURES[number], mode) for number in features_of(mode)}


def named_weights(weights: np.ndarray, mode: str, unused: Container[str] = ()) -> dict[str, float]:
    named = {FEATURES[number].name: float(weights[number]) for number in features_of(mode)}
    return {name: weight for name, weight in named.items() if name not in unused}


def weight_vector(weights: dict[str, float]) -> np.ndarray:
    return np.array([weights.get(feature.name, 0.0) for feature in FEATURES])


class Biphrases(NamedTuple):
    """All that the decoders know of the table."""

    model: Model
    phrases: Phrases
    reordering: Reordering
    embedding_scores: np.ndarray  # float32[biphrases, 2]; no rows in a model without embeddings
    verdicts: np.ndarray  # those of `Roles`


class Tally(NamedTuple):
    weights: np.ndarray  # float64[features]
    values: np.ndarray  # float64[features] to record into; empty during search


@inline
def charge(tally: Tally, feature: int, value: float) -> float:
    if len(tally.values):
        tally.values[feature] += value
    return tally.weights[feature] * value


@inline
def charge_biphrase(tally: Tally, biphrases: Biphrases, biphrase: int, total: float, sign: float) -> float:
    """An occurrence with model score `total`. An overlap is charged with sign -1."""
    statistics = biphrases.model.table.statistics[biphrase]
    score = charge(tally, MODEL, sign * total)
    score += charge(tally, WORDS, sign * statistics[SPOKEN_TOKENS])
    score += charge(tally, SILENT_WORDS, sign * statistics[SILENT_TOKENS])
    commas, dropped = commas_in(biphrases.verdicts[biphrase])
    score += charge(tally, COMMAS, sign * commas) + charge(tally, DROPPED_COMMAS, sign * dropped)
    score += charge(tally, LEXICAL, sign * statistics[LEXICAL_FORWARD])
    score += charge(tally, REVERSE_LEXICAL, sign * statistics[LEXICAL_REVERSE])
    score += charge(tally, REVERSE_FREQUENCY, sign * (statistics[LOG_COUNT] - statistics[LOG_TARGET_COUNT]))
    score += charge(tally, SINGLETONS, sign * (statistics[LOG_COUNT] == 0))
    if len(biphrases.embedding_scores):
        score += charge(tally, EMBEDDING, sign * biphrases.embedding_scores[biphrase, 0])
        score += charge(tally, REVERSE_EMBEDDING, sign * biphrases.embedding_scores[biphrase, 1])
    return score


@inline
def charge_occurrence(
    tally: Tally, biphrases: Biphrases, chart: Chart, biphrase: int, occurrence: int, sign: float
) -> float:
    """As `charge_biphrase`, with the posterior, which only beam search computes."""
    log_posterior = np.log(max(chart.posteriors[occurrence], POSTERIOR_FLOOR))
    score = charge_biphrase(tally, biphrases, biphrase, chart.totals[occurrence], sign)
    return score + charge(tally, POSTERIOR, sign * log_posterior)


@inline
def charge_all(tally: Tally, values: np.ndarray) -> float:
    score = 0.0
    for feature in range(len(values)):
        score += charge(tally, feature, values[feature])
    return score
