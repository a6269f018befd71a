"""The search of the `neural` preset.

The biphrase decoder makes a list. Its n-grams guide the network's beam search. What that finds then competes
with the head of the list, by the features that both kinds of translation have.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

from sinuhe.arrays.ragged import Ragged, concatenate, offsets_of, pack
from sinuhe.biphrases.stored import load_tables
from sinuhe.decode import features
from sinuhe.decode.decoder import DEFAULT_BEAM, Decoder, Problem
from sinuhe.decode.repairs import charge_fluency
from sinuhe.decode.results import TAKEN, WORD, Results, best_of, chosen_rows, owners_of
from sinuhe.neural.examples import AFTER_SEARCH
from sinuhe.partner.lexicon import Lexicon
from sinuhe.partner.lists import GUIDING, Lists, shares
from sinuhe.partner.proposals import SHARED, Network, Proposal, Proposer
from sinuhe.storage.directory import ModelDirectory
from sinuhe.transformer.guide import Guide
from sinuhe.transformer.stored import load_transformer
from sinuhe.transformer.subwords import END

_WIDTH, _WIDEST = 8, 32  # of the network's beam: at the default --beam, and at most
_RESCORED = slice(features.RESCORING, features.RESCORING + len(AFTER_SEARCH))
_STEP_BEHIND = 1e-3
_CONSENSUS_TEMPERATURE = 2.0  # in nats of the network


class Candidates(NamedTuple):
    """Without scores."""

    results: Results
    competes: np.ndarray  # the others only fill an n-best list


class Partner:
    def __init__(self, network: Network, list_weights: np.ndarray, guide_weights: np.ndarray) -> None:
        self.network, self.list_weights, self.guide_weights = network, list_weights, guide_weights

    def solve(
        self, decoder: Decoder, problem: Problem, weights: np.ndarray, beam: int, nbest: int
    ) -> Results:
        """`decoder` has no partner. The best translation does not depend on `nbest`."""
        lists = self.lists(decoder, problem, beam, nbest)
        return _ranked(self.candidates(lists, beam, nbest), weights, nbest)

    def lists(self, decoder: Decoder, problem: Problem, beam: int, nbest: int) -> Lists:
        results = decoder.solve(problem, "beam", self.list_weights, beam, max(nbest, min(beam, GUIDING)))
        return Lists(decoder, problem, results, self.list_weights)

    def candidates(self, lists: Lists, beam: int, nbest: int) -> Candidates:
        listed, proposer = lists.results, Proposer(self.network, lists)
        competes = lists.competes & proposer.can_judge()
        competes[listed.first[:-1]] = True
        wanted = competes | (np.arange(len(competes)) - listed.first[lists.owners] < nbest)
        width = min(max(round(_WIDTH * (beam / DEFAULT_BEAM) ** 0.5), 1), _WIDEST)
        proposals, log_probabilities, was_found, falls_short = proposer.propose(
            self.guide_weights, width, wanted
        )
        competes = (competes | was_found & lists.may_compete) & ~falls_short
        rows = np.flatnonzero(wanted | competes)

        new = _as_results(proposals, lists)
        _charge_models(lists.decoder, lists.problem, new)
        old = chosen_rows(listed, rows, np.searchsorted(rows, listed.first))
        old.features[:, features.TRANSFORMER] = log_probabilities[rows]
        old.features[:, features.LIST_ODDS] = lists.log_odds[rows]
        results, order = _joined(old, new)
        symbols = pack([[*each.found.symbols.tolist(), END] for each in proposals])
        symbols = concatenate([proposer.spelt.take(rows), symbols]).take(order)
        competes = np.concatenate((competes[rows], np.ones(len(proposals), bool)))[order]
        self._charge_counts(results)
        self._charge_agreement(results, symbols, competes, proposer.guide)
        return Candidates(results, competes)

    def _charge_counts(self, results: Results) -> None:
        words, offsets, values = results.words, results.word_offsets, results.features
        is_comma = np.isin(words["word"], self.network.lexicon.commas)
        values[:, features.WORDS] = np.diff(offsets)
        values[:, features.COPIES] = np.diff(offsets_of(words["copied"])[offsets])
        values[:, features.COMMAS] = np.diff(offsets_of(is_comma)[offsets])

    def _charge_agreement(
        self, results: Results, symbols: Ragged, competes: np.ndarray, guide: Guide
    ) -> None:
        """With the list, and with the other candidates."""
        owners, values, rivals = owners_of(results), results.features, np.flatnonzero(competes)
        values[:, SHARED] = guide.totals(symbols, owners)
        chances = shares(values[rivals] @ self.guide_weights / _CONSENSUS_TEMPERATURE, owners[rivals])
        consensus = Guide(symbols.take(rivals), owners[rivals], chances)
        values[:, features.CONSENSUS] = consensus.totals(symbols, owners).mean(1)


def load_network(directory: ModelDirectory, decoder: Decoder) -> Network:
    torch.set_num_threads(1)  # the matrices are small, and a translator has threads of its own
    transformer, subwords = load_transformer(directory)
    return Network(transformer, subwords, Lexicon(decoder, subwords, load_tables(directory).lexical))


def _as_results(proposals: list[Proposal], lists: Lists) -> Results:
    proposals.sort(key=lambda each: each.sentence)
    owners = np.array([each.sentence for each in proposals], np.int64)
    words, steps = ([each.derivation[part] for each in proposals] for part in (0, 1))
    values = np.zeros((len(proposals), len(features.FEATURES)))
    values[:, features.TRANSFORMER] = [each.found.log_probability for each in proposals]
    values[:, features.UNLISTED], values[:, features.LIST_ODDS] = 1, lists.least_log_odds[owners]
    return Results(
        offsets_of(np.bincount(owners, minlength=lists.problem.source.size)),
        *_records(words, WORD),
        *_records(steps, TAKEN),
        np.zeros(len(proposals)),
        values,
    )


def _records(rows: Sequence[Sequence[tuple]], kind: np.dtype) -> Ragged:
    return Ragged(
        np.array(list(map(tuple, chain.from_iterable(rows))), kind), offsets_of(list(map(len, rows)))
    )


def _charge_models(decoder: Decoder, problem: Problem, results: Results) -> None:
    """The language models, the near matches and the networks of `best` can score any linked words."""
    if not len(results.scores):
        return
    charge_fluency(
        decoder.fluency(problem), problem.source.offsets, np.zeros(len(features.FEATURES)), results
    )
    if decoder.ensemble:
        source = problem.source.take(owners_of(results))
        target = Ragged(results.words["word"], results.word_offsets)
        results.features[:, _RESCORED] = decoder.ensemble.score(source, target, results.words["source"])


def _joined(one: Results, other: Results) -> tuple[Results, np.ndarray]:
    """With the order that the rows of both now have."""
    words = concatenate([Ragged(each.words, each.word_offsets) for each in (one, other)])
    steps = concatenate([Ragged(each.steps, each.step_offsets) for each in (one, other)])
    scores = np.concatenate((one.scores, other.scores))
    values = np.concatenate((one.features, other.features))
    order = np.argsort(np.concatenate((owners_of(one), owners_of(other))), kind="stable")
    first = one.first + other.first
    return chosen_rows(Results(first, *words, *steps, scores, values), order, first), order


def _ranked(candidates: Candidates, weights: np.ndarray, nbest: int) -> Results:
    """One that does not compete is held back as far as it takes to stay behind the best that does."""
    results, competes = candidates
    owners, scores = owners_of(results), results.features @ weights
    tops = np.maximum.reduceat(np.where(competes, scores, -np.inf), results.first[:-1])
    held_back = np.where(competes, 0, np.minimum(tops[owners] - _STEP_BEHIND - scores, 0))
    results.features[:, features.HELD_BACK] = held_back
    return best_of([results._replace(scores=scores + held_back)], nbest)
