"""The translator behind the service, shared out so that a long request does not hold up the short ones."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from starlette.requests import ClientDisconnect

import sinuhe
from sinuhe.pipeline.translation import Options, Translation
from sinuhe.settings import Settings
from sinuhe.web.documents import LONG_TEXT
from sinuhe.web.languages import Language

if TYPE_CHECKING:
    from sinuhe.pipeline.translator import Translator

_TURN_CHARACTERS, _TURN_SEGMENTS = 2000, 64
_CONNECTIONS = 16  # requests that predict clients can be working on at once
_REMOTE_PATIENCE_SECONDS = 15.0


class Translating(Protocol):
    settings: Settings

    def translate_batch(self, segments: Sequence[str], options: Options, /) -> list[list[Translation]]: ...


class Backend:
    def __init__(
        self, translator: Translating, options: Options, threads: int, teachable: "Translator | None" = None
    ) -> None:
        self.source = Language.of(translator.settings.source_language)
        self.target = Language.of(translator.settings.target_language)
        self.settings, self.options, self.teachable = translator.settings, options, teachable
        self._translate_batch = translator.translate_batch
        self._threads = ThreadPoolExecutor(threads)
        self._thread_for_long_lines = ThreadPoolExecutor(1)  # a line cannot be cut into turns

    def close(self) -> None:
        for threads in (self._threads, self._thread_for_long_lines):
            threads.shutdown(cancel_futures=True)

    async def translate(
        self, segments: list[str], options: Options, is_abandoned: Callable[[], Awaitable[bool]]
    ) -> list[list[Translation]]:
        loop = asyncio.get_running_loop()
        results: list[list[Translation]] = []
        for turn in _turns(segments):
            if results and await is_abandoned():
                raise ClientDisconnect
            threads = self._thread_for_long_lines if len(turn[0]) > LONG_TEXT else self._threads
            results += await loop.run_in_executor(threads, self._translate_batch, turn, options)
        return results


@contextmanager
def local_backend(model: Path, options: Options, workers: int) -> Iterator[Backend]:
    translator = sinuhe.load(model)
    # Loads the kernels, which the first user should not wait for.
    translator.translate_batch(["a b"], replace(options, details=True, memory=False))
    with closing(Backend(translator, options, workers, translator)) as backend:
        yield backend


@contextmanager
def remote_backend(server: str, options: Options, keys: Path | None, insecure: bool) -> Iterator[Backend]:
    with (
        sinuhe.RemoteTranslator(server, keys, insecure, patience=_REMOTE_PATIENCE_SECONDS) as translator,
        closing(Backend(translator, options, _CONNECTIONS)) as backend,
    ):
        yield backend


def _turns(segments: list[str]) -> Iterator[list[str]]:
    turn: list[str] = []
    size = 0
    for segment in segments:
        if turn and (size + len(segment) > _TURN_CHARACTERS or len(turn) == _TURN_SEGMENTS):
            yield turn
            turn, size = [], 0
        turn.append(segment)
        size += len(segment)
    if turn:
        yield turn
