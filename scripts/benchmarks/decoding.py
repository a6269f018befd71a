"""BLEU and speed of a loaded decoder, measured in one way for every system."""

from collections.abc import Callable
from typing import NamedTuple

from corpora import DataSet, count_words

import sinuhe
from sinuhe.progress import log

_WARM_UP_LINES = 100


class Point(NamedTuple):
    system: str
    search: str
    bleu: float
    speed: float  # source words per CPU second


def measure_decoding(
    system: str,
    search: str,
    translate: Callable[[list[str]], list[str]],
    cpu_clock: Callable[[], float],
    data: DataSet,
    seconds: float,
) -> Point:
    """Warm up on dev, then translate the test set as often as it takes to spend `seconds` of CPU."""
    translate(data.sources("dev")[:_WARM_UP_LINES])
    sources, passes, began = data.sources("test"), 1, cpu_clock()
    outputs = translate(sources)
    while (spent := cpu_clock() - began) <= seconds:
        translate(sources)
        passes += 1
    bleu = sinuhe.score(outputs, [data.references("test")], tokenized=True).bleu
    point = Point(system, search, bleu, passes * count_words(sources) / spent)
    log.info("%s, %s: BLEU %.2f at %.0f words per CPU second", *point)
    return point
