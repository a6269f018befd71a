"""Folded weights and leave-one-out counts, held against features that are recounted from the corpus."""

import math
from bisect import bisect_left
from collections import Counter

import numpy as np
import pytest

import model_reference as reference
from model_cases import Case
from sinuhe.arrays.links import LINK_MASK, LINK_SHIFT
from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.table import LEXICAL_FORWARD, LEXICAL_REVERSE, SILENT
from sinuhe.model.dense import RULED_OUT, folded_weights
from sinuhe.model.lattice import DENSE_FEATURES
from sinuhe.model.objective import Objective
from sinuhe.model.training_set import TrainingSet

TOPS_OF_COUNT_RANGES = [1, 2, 3, 5, 10]


def spoken(biphrase):
    return tuple(word for word in biphrase.target if word != SILENT)


class Recount:
    """Each occurrence's whole feature vector, from counts that no kernel made."""

    def __init__(self, case):
        self.case = case
        names = ("prepare/train.source", "prepare/train.target", "align/links")
        columns = [case.directory.load_arrays(name, Ragged) for name in names]
        self.sources, self.observed = [], []
        for row in range(columns[0].size):
            source, target, links = (column.row(row).tolist() for column in columns)
            links = [(link >> LINK_SHIFT, link & LINK_MASK) for link in links]
            self.sources.append(tuple(source))
            self.observed.append(set(reference.biphrases_in(reference.completed(source, target, links))))
        seen = [occurrence.biphrase for pair in self.observed for occurrence in pair]
        self.counts, self.target_counts = Counter(seen), Counter(map(spoken, seen))
        self.source_counts = Counter(
            source[start:end]
            for source in self.sources
            for end in range(len(source) + 1)
            for start in range(end)
        )

    def features(self, biphrase, without_source=False, without_biphrase=False):
        number = self.case.table.index(biphrase)
        count = self.counts[biphrase] - without_biphrase
        dense = np.zeros((4, DENSE_FEATURES // 4))
        own = dense[min(len(biphrase.source), 4) - 1]
        own[bisect_left(TOPS_OF_COUNT_RANGES, count)] = 1
        own[6] = math.log(count / max(self.source_counts[biphrase.source] - without_source, 1))
        own[7] = math.log(count / (self.target_counts[spoken(biphrase)] - without_biphrase))
        own[8:] = self.case.model.table.statistics[number, [LEXICAL_FORWARD, LEXICAL_REVERSE]]
        return np.concatenate((0.1 * dense.ravel(), np.arange(len(self.case.table)) == number))

    def likelihood(self, row, weights):
        """The log-likelihood of a pair that is left out of the counts, and the gradient of its negative."""
        source, observed = self.sources[row], self.observed[row]
        features, scores = {}, {}
        for biphrase in self.case.table:
            for start in range(len(source)):
                each = reference.Occurrence(start, biphrase)
                if source[start : each.end] != biphrase.source:
                    continue
                if each in observed and self.counts[biphrase] == 1:
                    features[each], scores[each] = np.zeros(len(weights)), RULED_OUT
                else:
                    features[each] = self.features(biphrase, True, each in observed)
                    scores[each] = features[each] @ weights
        total, masses = 0.0, Counter()
        for chain in reference.chains(scores):
            inside = reference.marked(chain)
            mass = math.exp(sum(scores[each] for each in inside))
            total += mass
            masses.update(dict.fromkeys(inside, mass))
        phi = sum((features[each] for each in observed & features.keys()), np.zeros(len(weights)))
        return phi @ weights - math.log(total), sum(features[it] * masses[it] / total for it in masses) - phi


@pytest.fixture(scope="module", params=[1, 2])
def recount(request, tmp_path_factory):
    return Recount(Case(tmp_path_factory.mktemp("dense"), request.param, context_features=False))


def test_a_folded_weight_is_the_product_of_all_features_and_weights(recount):
    case = recount.case
    features = np.array([recount.features(biphrase) for biphrase in case.table])
    folded = folded_weights(case.model.table, case.decoder.biphrases.phrases, case.weights)
    np.testing.assert_allclose(folded[DENSE_FEATURES:], features @ case.weights, atol=1e-5)
    used = features[:, :DENSE_FEATURES].reshape(len(features), 4, -1) != 0
    assert used.any(axis=(0, 1)).all() and used.any(axis=(0, 2)).all(), "every feature and every length"


def test_a_batch_is_scored_with_each_occurrence_left_out_of_the_counts(recount):
    case, weights = recount.case, recount.case.weights.astype(np.float32)
    rows = [row for row, source in enumerate(recount.sources) if len(source) <= 4][:30]
    objective = Objective(case.directory)
    batch = objective.prepare(TrainingSet(case.directory).examples(np.array(rows)))
    gradient = np.zeros(len(weights))
    log_likelihood, gradient[batch.ids] = objective.evaluate(batch, weights[batch.ids])
    likelihoods, gradients = zip(*(recount.likelihood(row, weights) for row in rows), strict=True)
    assert log_likelihood == pytest.approx(sum(likelihoods), abs=1e-4)
    np.testing.assert_allclose(gradient, sum(gradients), atol=1e-4)
    seen = {each.biphrase for row in rows for each in recount.observed[row]} & set(case.table)
    assert {1, 2} <= {recount.counts[biphrase] for biphrase in seen}, "ruled out, and left with one"
