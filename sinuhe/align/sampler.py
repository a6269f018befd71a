"""Alignment in one direction, by sil-thot's eflomal (Östling and Tiedemann 2016)."""

from array import array
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged

_TOKENS_FOR_ONE_SAMPLER = 20_000_000


class Schedule(NamedTuple):
    """Independent Gibbs samplers, whose results are averaged, and their sweeps under each model."""

    samplers: int
    lexical_sweeps: int
    jump_sweeps: int
    fertility_sweeps: int


class Direction(NamedTuple):
    """Each word of `generated` is linked to at most one word of `given`."""

    given: Ragged
    generated: Ragged
    schedule: Schedule
    seed: int


def schedule_for(tokens: int) -> Schedule:
    """The more tokens the two languages have, the fewer sweeps they need and can afford.

    For the same time, more samplers make fewer errors than more sweeps, so there are at least three,
    up to a size at which the links are sure enough for one.
    """
    samplers, sweeps = 3, min(max(round(2500 / tokens ** (1 / 3)), 4), 100)
    if sweeps >= 50:
        samplers, sweeps = 6, sweeps // 2
    elif tokens > _TOKENS_FOR_ONE_SAMPLER:
        samplers, sweeps = 1, sweeps * 3 // 2
    early_sweeps = max(2, sweeps // 4)
    return Schedule(samplers, early_sweeps, early_sweeps, sweeps)


def sample_links(direction: Direction) -> np.ndarray:
    """uint8[generated tokens]: the 1-based position of the given word that each is linked to, or 0."""
    from thot.alignment import EflomalAlignmentModel

    given, generated, schedule, seed = direction
    model = EflomalAlignmentModel()
    model.seed = seed
    model.deterministic = True  # one thread
    model.emit_training_alignments = True
    model.num_samplers = schedule.samplers
    model.set_iterations(schedule.lexical_sweeps, schedule.jump_sweeps, schedule.fertility_sweeps)

    # The library reserves the words NULL and UNKNOWN_WORD, so it is given numbers.
    names = np.arange(max(given.tokens.max(), generated.tokens.max()) + 1).astype(str).astype(object)
    for pair in range(given.size):
        model.add_sentence_pair(names[given.row(pair)].tolist(), names[generated.row(pair)].tolist())
    model.start_training()
    for _ in range(model.scheduled_iterations):
        model.train()
    model.end_training()

    positions = array("B")
    for pair in range(given.size):
        positions.extend(model.get_training_alignment(pair)[1].to_list())
    return np.frombuffer(positions, np.uint8)
