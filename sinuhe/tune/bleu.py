"""BLEU's sufficient statistics over word ids, for tuning."""

import numpy as np

from sinuhe.arrays.compiled import inline, kernel
from sinuhe.arrays.ragged import Ragged

ORDER = 4
# A row of statistics: the matches of each order, the n-grams of each order, and the reference length.
MATCHES, TOTALS, REFERENCE_LENGTH = slice(0, ORDER), slice(ORDER, 2 * ORDER), 2 * ORDER
_SMOOTHING = 0.1


@inline
def _count_matches(
    hypothesis: np.ndarray, reference: np.ndarray, claimed: np.ndarray, row: np.ndarray
) -> None:
    """Each n-gram claims the first equal one of the reference that is still free, which clips the counts."""
    for place in range(len(reference)):
        claimed[place] = 0
    for start in range(len(hypothesis)):
        matched = 0
        for place in range(len(reference)):
            for order in range(min(ORDER, len(hypothesis) - start, len(reference) - place)):
                if hypothesis[start + order] != reference[place + order]:
                    break
                if not (matched | claimed[place]) >> order & 1:
                    matched |= 1 << order
                    claimed[place] |= 1 << order
                    row[order] += 1


@kernel
def bleu_statistics(hypotheses: Ragged, first: np.ndarray, references: Ragged) -> np.ndarray:
    """A row for each hypothesis; those of reference k are first[k] up to first[k + 1]."""
    rows = np.zeros((len(hypotheses.offsets) - 1, 2 * ORDER + 1))
    claimed = np.empty(len(references.tokens), np.int64)
    for sentence in range(len(first) - 1):
        reference = references.tokens[references.offsets[sentence] : references.offsets[sentence + 1]]
        for number in range(first[sentence], first[sentence + 1]):
            hypothesis = hypotheses.tokens[hypotheses.offsets[number] : hypotheses.offsets[number + 1]]
            _count_matches(hypothesis, reference, claimed, rows[number])
            for order in range(ORDER):
                rows[number, ORDER + order] = max(len(hypothesis) - order, 0)
            rows[number, REFERENCE_LENGTH] = len(reference)
    return rows


def log_bleu(totals: np.ndarray, softness: float = 0.0) -> tuple[float, np.ndarray]:
    """Of summed statistics, with its gradient. `softness` rounds the corner of the brevity penalty."""
    matches, ngrams = totals[MATCHES] + _SMOOTHING, totals[TOTALS] + _SMOOTHING
    shortfall = totals[REFERENCE_LENGTH] / ngrams[0] - 1
    radius = np.hypot(shortfall, softness)
    gradient = np.concatenate((1 / (ORDER * matches), -1 / (ORDER * ngrams), [0.0]))
    gradient[ORDER] += (1 + shortfall / max(radius, 1e-12)) / 2 * (shortfall + 1) / ngrams[0]
    return float(np.log(matches / ngrams).mean() - (shortfall + radius) / 2), gradient


def bleu(statistics: np.ndarray) -> float:
    return float(100 * np.exp(log_bleu(statistics.sum(axis=0))[0]))
