"""Translating through a server and its predict clients."""

import json
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

from sinuhe.cluster.placement import deploy
from sinuhe.errors import InputError, SinuheError
from sinuhe.progress import log
from sinuhe.settings import Settings
from sinuhe.storage.directory import ModelDirectory
from sinuhe.translate.chunks import ChunkReader, open_chunks
from sinuhe.translate.options import Options
from sinuhe.translate.read_ahead import CHUNK_LINES
from sinuhe.translate.results import Translation
from sinuhe.wire.connection import FIRST_CONTACT_SECONDS, PATIENCE_SECONDS, Connection
from sinuhe.wire.keys import Security
from sinuhe.wire.messages import Message, as_array, malformed

_CHUNKS_A_WORKER, _MOST_CHUNKS = 4, 2000
_MOST_CHUNK_LINES = 128
_MOST_CRASHES = 3  # of one line, on its own
_NO_WORKER_NOTICE_SECONDS = 3.0
_OWN_SERVER_WAIT = 60.0


class RemoteTranslator:
    """A server's model. It is safe to use from several threads: each call has a connection to itself."""

    def __init__(
        self,
        endpoint: str,
        keys: Path | None = None,
        insecure: bool = False,
        *,
        wait: float = FIRST_CONTACT_SECONDS,
        patience: float = PATIENCE_SECONDS,
    ) -> None:
        """`patience` is how long a job waits for a server that went away, or for a first predict client."""
        self._endpoint, self._patience = endpoint, patience
        self._security = Security(Path(keys) if keys else None, insecure)
        self._model = ""
        self._idle: list[Connection] = []
        self._lock = threading.Lock()
        self._on_silence: Callable[[], object] = lambda: None
        self._check_own_clients: Callable[[], None] | None = None
        with self._connection() as server:
            self.settings = Settings.from_json(server.greet(wait).field("settings", dict))
            self._model = server.model

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def translate_batch(self, lines: Sequence[str], options: Options) -> list[list[Translation]]:
        """Each line's translations, best first."""
        return list(self.translate_stream(lines, options))

    def translate_stream(self, lines: Iterable[str], options: Options) -> Iterator[list[Translation]]:
        """Each line's translations, best first: once, in order, and as soon as they are there."""
        reader = open_chunks(lines)
        try:
            with self._connection() as server:
                yield from _Job(server, options, self._check_own_clients).run(reader)
        finally:
            reader.stop()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        server = idle or Connection(
            self._endpoint, self._security, patience=self._patience, model=self._model
        )
        server.on_silence = self._on_silence
        try:
            yield server
        except BaseException:
            server.close()
            raise
        with self._lock:
            self._idle.append(server)


@contextmanager
def serving(
    directory: ModelDirectory,
    *,
    workers: int,
    cluster: str | None = None,
    bind: str | None = None,
    keys: Path | None = None,
    insecure: bool = False,
) -> Iterator[RemoteTranslator]:
    """A server and predict clients of our own, for as long as the block lasts."""
    directory.require("weights")
    security = Security(keys.absolute() if keys else None, insecure)
    with deploy(
        directory.root, "predict", workers=workers, bind=bind, security=security, cluster=cluster
    ) as deployment:
        endpoint = str(deployment.server.endpoint.from_this_machine())
        with RemoteTranslator(endpoint, keys, insecure, wait=_OWN_SERVER_WAIT) as translator:
            translator._on_silence = deployment.server.keep_alive
            translator._check_own_clients = deployment.check_clients if deployment.clients else None
            yield translator


@dataclass
class _Chunk:
    first: int  # the number of its first line, from 0
    lines: list[str]
    crashes: int = 0


class _Job:
    """Keeps each chunk until its result is here, so that it can be sent again whatever was lost."""

    def __init__(self, server: Connection, options: Options, check_clients: Callable[[], None] | None):
        self._server, self._check_clients = server, check_clients
        self._options = json.dumps(options.to_json())
        self._name, self._numbers = secrets.token_hex(8), count()
        self._chunks: dict[int, _Chunk] = {}
        self._results: dict[int, list[Translation]] = {}
        self._receipts: list[int] = []
        self._workers = 1
        self._last_worker_seen, self._noticed = time.monotonic(), False

    def run(self, reader: ChunkReader) -> Iterator[list[Translation]]:
        read = written = 0
        while not reader.ended or self._chunks:
            window = min(_CHUNKS_A_WORKER * max(self._workers, 2), _MOST_CHUNKS)
            # Small chunks spread a short job over the workers. Large ones spare a long job messages.
            size = min(max(read // (2 * window), CHUNK_LINES), _MOST_CHUNK_LINES)
            # Results wait for an earlier, slow chunk; how many is bounded too.
            while len(self._chunks) < window and len(self._results) < 16 * window * size:
                if not (lines := reader.take(size, block=not self._chunks)):
                    break
                self._submit(_Chunk(read, lines))
                read += len(lines)
            if self._chunks:
                self._collect()
            while written in self._results:
                yield self._results.pop(written)
                written += 1
        if reader.failure:
            raise reader.failure
        self._server.ask("collect", job=self._name, wanted=[])

    def _submit(self, chunk: _Chunk) -> None:
        if not self._chunks:
            self._last_worker_seen = time.monotonic()
        number = next(self._numbers)
        self._chunks[number] = chunk
        content = as_array(json.dumps({"lines": chunk.lines, "options": self._options}).encode())
        fields = {
            "job": self._name,
            "chunk": number,
            "sentences": len(chunk.lines),
            "alone": chunk.crashes > 0,
        }
        self._receipts.append(self._server.send("submit", [content], **fields))

    def _collect(self) -> None:
        ticket = self._server.send("collect", job=self._name, wanted=list(self._chunks))
        if "busy" in [self._server.receive(receipt).kind for receipt in self._receipts]:
            time.sleep(0.5)
        self._receipts.clear()
        reply = self._server.receive(ticket)
        numbers, outcomes = reply.list_of("chunks", int), reply.list_of("outcomes", str)
        try:
            for number, outcome, content in zip(numbers, outcomes, reply.arrays, strict=True):
                self._settle(self._chunks.pop(number), outcome, content.tobytes())
            for number in reply.list_of("unknown", int):
                self._submit(self._chunks.pop(number))
        except (ValueError, TypeError, KeyError):
            raise malformed("the translations do not fit the request") from None
        self._watch_workers(reply)

    def _settle(self, chunk: _Chunk, outcome: str, content: bytes) -> None:
        if outcome == "translated":
            places = range(chunk.first, chunk.first + len(chunk.lines))
            for place, nbest in zip(places, json.loads(content), strict=True):
                self._results[place] = [Translation.from_json(translation) for translation in nbest]
        elif len(chunk.lines) > 1:
            # Which line is to blame is not known, so each is tried on its own.
            for place, line in enumerate(chunk.lines, chunk.first):
                self._submit(_Chunk(place, [line], crashes=1))
        elif outcome == "invalid":
            raise InputError(f"Line {chunk.first + 1}: {json.loads(content)}")
        elif chunk.crashes < _MOST_CRASHES:
            self._submit(_Chunk(chunk.first, chunk.lines, chunk.crashes + 1))
        else:
            log.warning("Line %d keeps crashing predict clients. It is left untranslated.", chunk.first + 1)
            self._results[chunk.first] = [_untranslated(chunk.lines[0])]

    def _watch_workers(self, reply: Message) -> None:
        self._workers = reply.integer("workers")
        if self._workers:
            self._last_worker_seen, self._noticed = time.monotonic(), False
        alone = time.monotonic() - self._last_worker_seen
        endpoint = self._server.endpoint
        remedy = f"Start one with: sinuhe-client predict --server {endpoint}"
        if self._check_clients:
            self._check_clients()
        elif alone > self._server.patience:
            raise SinuheError(f"The server has had no predict client for {alone:.0f} seconds. {remedy}")
        elif alone > _NO_WORKER_NOTICE_SECONDS and not self._noticed:
            self._noticed = True
            log.warning("Waiting: the server has no predict client. %s", remedy)


def _untranslated(line: str) -> Translation:
    return Translation(line, 0.0, {})
