"""The course of training: which pairs come when, the learning rate, the time budget, and checkpoints."""

import ctypes
import json
import platform
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch

from sinuhe.biphrases.completion import AlignedPairs
from sinuhe.progress import log, progress
from sinuhe.storage.atomic import replacing
from sinuhe.transformer.batches import Batch, Speller
from sinuhe.transformer.learner import Learner, Pace
from sinuhe.transformer.recipe import Recipe

_ROUND_PAIRS = 50_000  # are spelt and sorted at once. An epoch is one round or more.
_MOST_REPEATS = 8  # of an own pair in an epoch, among background text
_WARM_UP_STEPS, _WARM_UP_SHARE = 200, 0.05  # it ends at whichever comes first
_DECAY_SHARE = 0.8  # over this last share of training, the learning rate falls to 0
_SAMPLED_SHARE, _RIVALS = 0.85, 0.2  # over this first share, the softmax is sampled
_CHECKPOINTS, _SECONDS_BETWEEN_CHECKPOINTS = 10, 60  # at least so many, and at most so far apart


class Course(NamedTuple):
    pairs: AlignedPairs
    own: int  # the pairs after these are background text
    dev: AlignedPairs
    speller: Speller
    recipe: Recipe
    seed: int
    identity: str  # of all that a checkpoint depends on


@dataclass
class Position:
    steps: int = 0
    seconds: float = 0.0
    epochs: float = 0.0
    round: int = 0
    batch: int = 0  # within the round
    repeats: int = 1  # of own pairs, in this round

    def share(self, recipe: Recipe) -> float:
        """Of training, that is done."""
        return min(max(self.seconds / (60 * recipe.minutes), self.epochs / recipe.epochs), 1)


def train(learner: Learner, course: Course, checkpoint: Path) -> Position:
    """Goes on from the checkpoint, if there is one."""
    recipe, position = course.recipe, _resume(learner, course, checkpoint)
    clock = time.monotonic if recipe.by_the_clock else time.process_time
    start, saved_at, share = clock() - position.seconds, position.seconds, position.share(recipe)
    torch.manual_seed(course.seed + position.steps)
    _keep_freed_memory()
    with progress("Training the Transformer, percent", 100) as advance:
        advance(int(100 * share))
        for batch in _batches(course, position):
            learner.learn(batch, pace_at(position, recipe))
            position.steps, position.seconds = position.steps + 1, clock() - start
            before, share = share, position.share(recipe)
            advance(int(100 * share) - int(100 * before))
            is_milestone = int(share * _CHECKPOINTS) > int(before * _CHECKPOINTS)
            if is_milestone or position.seconds - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                _save(learner, course, position, checkpoint)
                saved_at = position.seconds
            if is_milestone:
                log.info(
                    "transformer: %d%%, %.1f epochs in %.1f minutes, dev perplexity %.2f",
                    *(100 * share, position.epochs, position.seconds / 60, dev_perplexity(learner, course)),
                )
    return position


def dev_perplexity(learner: Learner, course: Course) -> float:
    random = np.random.default_rng(course.seed)
    return learner.perplexity(course.speller.batches(course.dev, course.recipe.batch_tokens, random, False))


def _keep_freed_memory() -> None:
    """glibc gives each step's tensors back to the system, and getting them again is slow."""
    if platform.libc_ver()[0] == "glibc":
        mallopt, trim_threshold, mmap_threshold = ctypes.CDLL(None).mallopt, -1, -3
        mallopt(trim_threshold, 1 << 30)
        mallopt(mmap_threshold, 1 << 25)


def pace_at(position: Position, recipe: Recipe) -> Pace:
    share = position.share(recipe)
    warming = max((position.steps + 1) / _WARM_UP_STEPS, share / _WARM_UP_SHARE)
    rate = min(warming, 1, (1 - share) / _DECAY_SHARE)
    return Pace(rate, recipe.dropout(position.epochs), _RIVALS if share < _SAMPLED_SHARE else 1.0)


def _batches(course: Course, position: Position) -> Iterator[Batch]:
    """Until training is done. It moves `position` past each batch that it gives."""
    size, own, recipe = course.pairs.source.size, course.own, course.recipe
    rounds = -(-size // _ROUND_PAIRS)
    while position.share(recipe) < 1:
        rows = round_of(size, own, position.round % rounds, rounds, position.repeats)
        rows = rows[course.pairs.links.offsets[rows + 1] > course.pairs.links.offsets[rows]]
        pairs = AlignedPairs(*(side.take(rows) for side in course.pairs))
        random = np.random.default_rng([course.seed, position.round])
        for batch in islice(course.speller.batches(pairs, recipe.batch_tokens, random), position.batch, None):
            position.batch += 1
            position.epochs += len(batch.source) / len(rows) / rounds
            yield batch
            if position.share(recipe) >= 1:
                return
        position.round, position.batch = position.round + 1, 0
        position.epochs = position.round / rounds
        position.repeats = own_repeats(size, own, position.share(recipe))


def round_of(size: int, own: int, number: int, rounds: int, repeats: int) -> np.ndarray:
    """The rows of one of an epoch's rounds."""
    owns = [np.arange((number + shift) % rounds, own, rounds) for shift in range(repeats)]
    return np.concatenate([*owns, np.arange(own + number, size, rounds)])


def own_repeats(size: int, own: int, share: float) -> int:
    """Own pairs come ever more often, so that they weigh as much as the background at the end."""
    return max(1, round(share * min(_MOST_REPEATS, (size - own) / own)))


def _save(learner: Learner, course: Course, position: Position, path: Path) -> None:
    record = json.dumps({"identity": course.identity, "position": asdict(position)})
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as temporary:
        np.savez(temporary, record=np.array(record), **learner.state())  # type: ignore[arg-type]


def _resume(learner: Learner, course: Course, path: Path) -> Position:
    if not path.exists():
        return Position()
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)  # which checks each array's checksum
        record = json.loads(str(arrays["record"]))
    except (BadZipFile, EOFError, KeyError, OSError, ValueError):
        record = {"identity": None}
    if record["identity"] != course.identity:
        log.warning("%s is damaged, or of another model. The Transformer starts again.", path)
        return Position()
    learner.restore(arrays)
    position = Position(**record["position"])
    log.info("transformer: going on from step %s", f"{position.steps:,}")
    return position
