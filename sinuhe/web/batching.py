"""Threads that translate waiting requests together, since a batch has a cost of its own."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from sinuhe.errors import InputError, SinuheError
from sinuhe.translate.options import Options
from sinuhe.translate.results import Translation

Results = list[list[Translation]]

_TURN_CHARACTERS = 2000
_SEGMENT_CHARACTERS = 20  # what even an empty segment is worth in work


def turns(segments: list[str]) -> Iterator[list[str]]:
    """Runs of segments that are short enough for others to wait for. One segment is never cut."""
    turn: list[str] = []
    size = 0
    for segment in segments:
        size += _size([segment])
        if turn and size > _TURN_CHARACTERS:
            yield turn
            turn, size = [], _size([segment])
        turn.append(segment)
    if turn:
        yield turn


def _size(segments: list[str]) -> int:
    return sum(len(segment) + _SEGMENT_CHARACTERS for segment in segments)


class _Job(NamedTuple):
    segments: list[str]
    options: Options
    answer: Future[Results]


class Batcher:
    """First come, first served. Nothing is held back to fill a batch."""

    def __init__(self, translate_batch: Callable[[Sequence[str], Options], Results], threads: int) -> None:
        self._translate_batch = translate_batch
        self._threads = ThreadPoolExecutor(threads)
        self._waiting: deque[_Job] = deque()
        self._lock = threading.Lock()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def submit(self, segments: list[str], options: Options) -> Future[Results]:
        job = _Job(segments, options, Future())
        self._waiting.append(job)
        self._threads.submit(self._work)
        return job.answer

    def _work(self) -> None:
        jobs: list[_Job] = []
        room = _TURN_CHARACTERS
        with self._lock:
            while self._waiting:
                room -= _size(self._waiting[0].segments)
                if jobs and (room < 0 or self._waiting[0].options is not jobs[0].options):
                    break
                if (job := self._waiting.popleft()).answer.set_running_or_notify_cancel():
                    jobs.append(job)
        if jobs:
            self._answer(jobs)

    def _answer(self, jobs: list[_Job]) -> None:
        segments = [segment for job in jobs for segment in job.segments]
        try:
            results = iter(self._translate_batch(segments, jobs[0].options))
        except Exception as error:
            is_outage = isinstance(error, SinuheError) and not isinstance(error, InputError)
            for job in jobs:
                if is_outage or len(jobs) == 1:
                    job.answer.set_exception(error)
                else:  # one user's text must not fail another's
                    self._answer([job])
            return
        for job in jobs:
            job.answer.set_result(list(islice(results, len(job.segments))))
