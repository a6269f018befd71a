"""The best distinct translations in a finished search, with their features."""

import heapq

import numpy as np

from sinuhe.arrays.compiled import as_int, inline, kernel, routine
from sinuhe.arrays.hashing import HASH_SEED, mix
from sinuhe.decode.features import Tally
from sinuhe.decode.hypotheses import ROOT, charge_transition
from sinuhe.decode.options import Choices, Scoring, charge_step
from sinuhe.decode.results import NONE, Results
from sinuhe.decode.search import Stacks


@kernel
def best_paths(
    choices: Choices, stacks: Stacks, words: int, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Paths as linked cells: each cell's (hypothesis, next cell), and each path's first cell and score.

    Paths grow backwards, best first; a hypothesis's score is exactly the best that can precede it. One
    that reaches a hypothesis with the same words ahead as a better path did is dropped.
    """
    hypotheses = stacks.hypotheses
    cells, firsts, scores = [(NONE, NONE)], [NONE][:0], [0.0][:0]
    seen = {HASH_SEED}
    detours = [(0.0, NONE, NONE, HASH_SEED)][:0]  # (-score, hypothesis, the cell and hash of what follows)
    for survivor in stacks.survivors[words, : stacks.sizes[words]]:
        number = as_int(survivor)
        while number != NONE:
            heapq.heappush(detours, (-hypotheses[number].score, number, NONE, HASH_SEED))
            number = as_int(hypotheses[number].alternative)
    while len(detours) and len(firsts) < count:
        cost, number, cell, ahead = heapq.heappop(detours)
        while number != ROOT:
            cells.append((number, cell))
            cell, ahead = len(cells) - 1, _hash_backwards(choices, hypotheses[number].step, ahead)
            number = as_int(hypotheses[number].parent)
            if count > 1:
                if mix(ahead, ~number) in seen:
                    break
                seen.add(mix(ahead, ~number))
                worse = as_int(hypotheses[number].alternative)
                while worse != NONE:
                    loss = hypotheses[number].score - hypotheses[worse].score
                    heapq.heappush(detours, (cost + loss, worse, cell, ahead))
                    worse = as_int(hypotheses[worse].alternative)
        else:
            firsts.append(cell)
            scores.append(-cost)
    return np.array(cells), np.array(firsts), np.array(scores)


@routine
def _hash_backwards(choices: Choices, step_number: int, ahead: int) -> int:
    step = choices.steps[step_number]
    for place in range(choices.options[step.option].word_stop - 1, step.first_word - 1, -1):
        ahead = mix(ahead, choices.words[place].word)
    return ahead


@routine
def write_path(
    scoring: Scoring,
    choices: Choices,
    hypotheses: np.ndarray,
    cells: np.ndarray,
    cell: int,
    weights: np.ndarray,
    results: Results,
    row: int,
) -> None:
    tally, size = Tally(weights, results.features[row]), results.word_offsets[row]
    steps, taken = results.steps[results.step_offsets[row] :], 0
    while cell != NONE:
        hypothesis, cell = hypotheses[cells[cell, 0]], cells[cell, 1]
        step, option = choices.steps[hypothesis.step], choices.options[hypothesis.option]
        charge_step(tally, scoring, option, step)
        length = hypothesis.gap if cell == NONE else NONE
        charge_transition(tally, scoring, choices, hypotheses[hypothesis.parent], step, length)
        for place in range(step.first_word, option.word_stop):
            results.words[size] = choices.words[place]
            results.words[size].step = taken
            size += 1
        _record(steps[taken], option, step)
        taken += 1
    results.word_offsets[row + 1] = size
    results.step_offsets[row + 1] = results.step_offsets[row] + taken


@inline
def _record(taken: np.void, option: np.void, step: np.void) -> None:
    taken["start"], taken["end"], taken["biphrase"] = option["start"], option["end"], option["biphrase"]
    taken["fallback"] = option["occurrence"] if option["biphrase"] == NONE else NONE
    taken["overlap"] = NONE if step["overlap"] == NONE else step["overlap_biphrase"]
