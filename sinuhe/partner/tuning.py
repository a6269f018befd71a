"""The weights of the guided search and of the final choice, and whether the network helps at all."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged
from sinuhe.decode.decoder import Decoder, Problem
from sinuhe.decode.features import COMMAS, FEATURES, MATCH_FEATURES, weight_vector
from sinuhe.decode.results import Results, chosen_rows
from sinuhe.partner.lists import Lists
from sinuhe.partner.partner import Partner
from sinuhe.partner.proposals import Network
from sinuhe.progress import log
from sinuhe.tune.bleu import bleu
from sinuhe.tune.pool import Pool, chosen, maximise_expected_bleu
from sinuhe.tune.tuner import DevSet

# Starting weights, in nats of the network.
GUIDE = {"transformer": 1.0, "words": 0.2} | {f"shared-{order}-grams": 0.25 for order in (1, 2, 3, 4)}
CHOICE = GUIDE | {
    "words": 0.6,
    "commas": 0.0,
    "consensus": 0.0,
    "list-odds": 0.05,
    "unlisted": 0.0,
    "copies": 0.0,
    "language-model": 0.25,
    "neural-forward": 0.1,
    "neural-forward-jumps": 0.0,
    "neural-backward": 0.15,
    "neural-backward-jumps": 0.0,
    "neural-reverse": 0.15,
}
_INHERITED = ("background-words", "match-words", "match-pairs", "match-runs", "match-length")
_NATS_FOR_A_LIST_POINT = 0.1
_MOST_FOR_A_COMMA = 1.0  # with more, it puts in commas that it knows to be wrong
_STIFFNESS, _SHARPNESS = 2.0, 2.0  # the pull towards the starting weights is for 1,000 sentences
_FOLDS, _SAMPLES, _DOUBT = 4, 1000, 0.1


class TunedPartner(NamedTuple):
    guide: dict[str, float]
    choice: dict[str, float]
    bleu: float  # on dev, each sentence with weights that were tuned without it
    bleu_alone: float  # of the biphrase decoder
    p_value: float  # the share of resampled dev sets on which it gains nothing

    @property
    def helps(self) -> bool:
        return self.p_value <= _DOUBT


class _Rehearsal(Partner):
    """Gives all that competes, and makes each list only once."""

    def __init__(self, network: Network, list_weights: np.ndarray, guide_weights: np.ndarray) -> None:
        super().__init__(network, list_weights, guide_weights)
        self._lists: dict[int, Lists] = {}

    def solve(
        self, decoder: Decoder, problem: Problem, weights: np.ndarray, beam: int, nbest: int
    ) -> Results:
        if id(problem) not in self._lists:
            self._lists[id(problem)] = self.lists(decoder, problem, beam, 1)
        results, competes = self.candidates(self._lists[id(problem)], beam, 1)
        rows = np.flatnonzero(competes)
        return chosen_rows(results, rows, np.searchsorted(rows, results.first))


def tune_partner(
    decoder: Decoder, dev: DevSet, network: Network, list_weights: np.ndarray, seed: int
) -> TunedPartner:
    partner = _Rehearsal(network, list_weights, weight_vector(GUIDE))
    decoder = decoder._replace(partner=partner)
    pool = dev.decode(decoder, "beam", partner.guide_weights)
    log.info("tune: guided search: dev BLEU %.2f", bleu(chosen(pool, partner.guide_weights)))
    guide = _fitted(pool, GUIDE)
    partner.guide_weights = weight_vector(guide)
    pool = dev.decode(decoder, "beam", partner.guide_weights)

    listed = dict(zip((feature.name for feature in FEATURES), list_weights.tolist(), strict=True))
    start = CHOICE | {name: _NATS_FOR_A_LIST_POINT * listed[name] for name in _INHERITED}
    unseen = _cross_validated(dev, pool, start)
    alone = pool.statistics[pool.first[:-1]]  # the lead comes first
    tuned = _calibrated(dev, pool, _fitted(pool, start))
    choice = dict.fromkeys(MATCH_FEATURES, 0.0) | tuned | {"held-back": 1.0}
    return TunedPartner(guide, choice, bleu(unseen), bleu(alone), _doubt(unseen, alone, seed))


def _fitted(pool: Pool, start: dict[str, float]) -> dict[str, float]:
    columns = [number for number, feature in enumerate(FEATURES) if feature.name in start]
    centre, names = weight_vector(start)[columns], [FEATURES[number].name for number in columns]
    least = np.array([FEATURES[number].least for number in columns])
    own = pool._replace(features=pool.features[:, columns])
    stiffness = _STIFFNESS * 1000 / (len(pool.first) - 1)
    weights = maximise_expected_bleu(own, centre, centre, stiffness, _SHARPNESS, least)
    return dict(zip(names, weights.tolist(), strict=True))


def _calibrated(dev: DevSet, pool: Pool, named: dict[str, float]) -> dict[str, float]:
    """For commas alone. The network would make up for a lack of words with small ones that say nothing."""
    is_comma = np.arange(len(FEATURES)) == COMMAS
    weights = dev.calibrated(pool, weight_vector(named), is_comma, _MOST_FOR_A_COMMA).tolist()
    return {each.name: weight for each, weight in zip(FEATURES, weights, strict=True) if each.name in named}


def _cross_validated(dev: DevSet, pool: Pool, start: dict[str, float]) -> np.ndarray:
    """The statistics of each sentence's choice."""
    folds, statistics = np.arange(len(pool.first) - 1) % _FOLDS, pool.statistics[pool.first[:-1]]
    for fold in range(_FOLDS):
        rows, first = Ragged(np.arange(pool.first[-1]), pool.first).take(np.flatnonzero(folds != fold))
        weights = _fitted(Pool(first, pool.features[rows], pool.statistics[rows]), start)
        calibrated = weight_vector(_calibrated(dev, pool, weights))
        statistics[folds == fold] = chosen(pool, calibrated)[folds == fold]
    return statistics


def _doubt(one: np.ndarray, other: np.ndarray, seed: int) -> float:
    """By paired bootstrap resampling (Koehn 2004)."""
    random = np.random.default_rng(seed)
    samples = (random.integers(len(one), size=len(one)) for _ in range(_SAMPLES))
    return float(np.mean([bleu(one[rows]) <= bleu(other[rows]) for rows in samples]))
