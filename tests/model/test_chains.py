"""The dynamic programs, held against enumeration of the feasible set."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import model_reference as reference
import sinuhe
from model_cases import Case, untrained_model
from sinuhe.decode.features import weight_vector
from sinuhe.model.chains import add_up_parts, find_posteriors, log_partition
from sinuhe.model.lattice import DENSE_FEATURES
from sinuhe.model.objective import Objective
from sinuhe.model.training_set import TrainingSet

WORD_BONUS, COPY_PENALTY = 0.3, -2.0
FEATURE_WEIGHTS = {"model": 1, "words": WORD_BONUS, "copies": COPY_PENALTY, "lexicon-words": -1000}


@pytest.fixture(scope="module", params=[1, 2, 3])
def case(request, tmp_path_factory):
    return Case(tmp_path_factory.mktemp("chains"), request.param)


def infer(table, spans, chart):
    add_up_parts(table, spans, chart)
    log_total = log_partition(table, spans, chart)
    find_posteriors(table, spans, chart)
    return log_total


def vanilla(decoder, sentences):
    problem = decoder.pose(sentences)
    results = decoder.solve(problem, "vanilla", weight_vector(FEATURE_WEIGHTS))
    words = problem.target_words.words_of(results.words["word"].tolist())
    return results.scores, [words[begin:end] for begin, end in pairwise(results.word_offsets)]


def test_the_partition_function_and_posteriors_equal_enumeration(case):
    kinds = Counter()
    for words in case.sentences(12):
        spans, chart, numbers = case.scored(words)
        total, masses, scores = 0.0, [0.0] * len(numbers), chart.scores.tolist()
        for chain in reference.chains(numbers):
            inside = [numbers[occurrence] for occurrence in reference.marked(chain)]
            mass = math.exp(sum(scores[number] for number in inside))
            total += mass
            for number in inside:
                masses[number] += mass
            kinds.update(reference.kinds_of(chain))
        assert infer(case.model.table, spans, chart) == pytest.approx(math.log(total), abs=1e-9)
        np.testing.assert_allclose(chart.posteriors, np.array(masses) / total, atol=1e-9)
    assert kinds["straight"] and kinds["inverted"], kinds


def test_a_long_sentence_with_large_scores_stays_in_range(case):
    words = max(case.sentences(12), key=len)
    spans, chart, _ = case.scored([*words, "unseen"])
    chart.scores[:] = 10
    log_total = infer(case.model.table, spans, chart)
    long_spans, long_chart, _ = case.scored([*words, "unseen"] * 16)
    long_chart.scores[:] = 10
    assert infer(case.model.table, long_spans, long_chart) == pytest.approx(16 * log_total)
    assert 16 * log_total > math.log(np.finfo(float).max)
    np.testing.assert_allclose(long_chart.posteriors, np.tile(chart.posteriors, 16), atol=1e-9)


def covers(words, occurrences):
    """The chains that leave no word out. A word with no biphrase of its own may be copied."""
    single = {each.start for each in occurrences if each.end == each.start + 1}
    copies = {
        reference.Occurrence(at, reference.Biphrase((word,), (word,), (frozenset([0]),)))
        for at, word in enumerate(words)
        if at not in single
    }
    for chain in reference.chains([*occurrences, *copies]):
        if len({at for each in chain for at in range(each.start, each.end)}) == len(words):
            yield chain


def test_the_vanilla_decoder_finds_the_best_cover_and_its_words(case):
    sentences, kinds = case.sentences(40), Counter()
    for words, score, output in zip(sentences, *vanilla(case.decoder, sentences), strict=True):
        _, chart, numbers = case.scored(words)
        scores = {occurrence: float(chart.scores[number]) for occurrence, number in numbers.items()}
        totals = {
            chain: sum(scores.get(each, COPY_PENALTY) for each in reference.marked(chain))
            + WORD_BONUS * len(reference.output_of(chain))
            for chain in covers(words, numbers)
        }
        assert score == pytest.approx(max(totals.values()), abs=1e-5)
        best = [chain for chain, total in totals.items() if total > score - 1e-5]
        ids = [case.decoder.target.ids.get(word, word) for word in output]
        assert ids in map(reference.output_of, best)
        kinds.update(reference.kinds_of(best[0]))
    assert kinds["straight"] and kinds["inverted"], kinds


MADE_CASES = {
    "inverted": (["a b|B A|0-1 1-0", "b c|C B|0-1 1-0"], "a b c", "C B A"),
    "inverted twice": (["a b|B A|0-1 1-0", "b c|C B|0-1 1-0", "c d|D C|0-1 1-0"], "a b c d", "D C B A"),
    "after a run": (["x|X|0-0", "a b|B A|0-1 1-0", "b c|C B|0-1 1-0"], "x a b c x", "X C B A X"),
    "a silent token": (["a b|B A|0-1 1-0", "b ja c|C B|0-1 2-0"], "a b ja c", "C B A"),
    "a long overlap": (["a b c|B C A|0-2 1-0 2-1", "b c d|D E B C|0-2 1-3 2-0 2-1"], "a b c d", "D E B C A"),
    "straight": (["a b c|B A C|0-1 1-0 2-2", "c d e|C E D|0-0 1-2 2-1"], "a b c d e", "B A C E D"),
}


@pytest.mark.parametrize(("pairs", "source", "expected"), MADE_CASES.values(), ids=MADE_CASES)
def test_overlaps_order_the_output_text(tmp_path, pairs, source, expected):
    directory = untrained_model(tmp_path, *zip(*(pair.split("|") for pair in pairs * 2), strict=True))
    weights = np.ones(len(TrainingSet(directory).counts))
    weights[:DENSE_FEATURES] = 0
    assert sinuhe.Translator(directory, weights).translate(source, mode="vanilla") == expected


def test_the_gradient_equals_finite_differences(case):
    objective, step = Objective(case.directory), 2.0**-8
    batch = objective.prepare(TrainingSet(case.directory).examples(np.arange(12)))
    weights = np.round(case.weights[batch.ids] / step).astype(np.float32) * np.float32(
        step
    )  # exact in float32
    _, gradient = objective.evaluate(batch, weights)
    differences = [
        objective.evaluate(batch, weights - change)[0] - objective.evaluate(batch, weights + change)[0]
        for change in np.eye(len(weights), dtype=np.float32) * step
    ]
    np.testing.assert_allclose(gradient, np.array(differences) / (2 * step), atol=1e-3)
    kinds = np.searchsorted([DENSE_FEATURES, DENSE_FEATURES + len(case.table)], batch.ids, "right")
    assert set(kinds[np.abs(gradient) > 0.05]) == {0, 1, 2}, "dense, biphrase and context weights"


def test_no_training_pair_has_a_probability_over_one(case):
    objective, pairs = Objective(case.directory), TrainingSet(case.directory)
    for row in pairs.train_rows:
        batch = objective.prepare(pairs.examples(np.array([row])))
        _, gradient = objective.evaluate(batch, case.weights[batch.ids])
        # A step this long all but fits the pair; an infeasible one would then outweigh the whole sum.
        assert objective.evaluate(batch, case.weights[batch.ids] - 5 * gradient)[0] <= 1e-9
