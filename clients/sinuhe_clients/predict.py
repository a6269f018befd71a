"""The predict client: chunks of text in, translations out."""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sinuhe.errors import InputError, SinuheError
from sinuhe.progress import log
from sinuhe.storage.directory import ModelDirectory
from sinuhe.translate.local import TRANSLATION_FILES, Translator
from sinuhe.translate.options import Options
from sinuhe.translate.validation import check_weights, count_weights
from sinuhe.wire.connection import Connection, Unreachable
from sinuhe.wire.messages import MAX_HEADER_BYTES, Message, Refusal, as_array, check_size
from sinuhe_clients.assignment import Assignment
from sinuhe_clients.cache import Offer, fetch_model, fetch_snapshot, read_offer

_HEARTBEAT_SECONDS = 0.4
_SECONDS_TO_REPLACE_A_STAGE = 1.0
# A worker that takes this long is stuck. It ends itself, so that the job can go on without the chunk.
_STUCK_SECONDS, _STUCK_SECONDS_A_BYTE = 600.0, 0.1


class _Result(NamedTuple):
    key: str = ""
    outcome: str = ""
    content: bytes = b""


def predict(assignment: Assignment, report_working: Callable[[], None]) -> None:
    """Until the process is ended, or the server stays away."""
    with assignment.connect() as server:
        worker = _Worker(server, assignment)
        worker.load()
        report_working()
        threading.Thread(target=worker.beat, daemon=True).start()
        while True:
            worker.work_until_outdated()
            worker.load()


class _Worker:
    def __init__(self, server: Connection, assignment: Assignment) -> None:
        self.server, self.assignment, self.name = server, assignment, assignment.name
        self._stuck_at = float("inf")

    def load(self) -> None:
        """The model changes only between chunks, and as a whole."""
        while True:
            offer = read_offer(self.server.ask("offer"))
            if "lm" not in offer.manifest["stages"]:
                raise InputError("The server's model cannot translate yet. Run `sinuhe train --until lm`.")
            try:
                directory = fetch_model(self.server, self.assignment, offer, TRANSLATION_FILES)
                self.translator = Translator(directory, self._weights(directory, offer))
                self.edition = offer.edition
                return
            except Unreachable:
                raise
            except (SinuheError, OSError):
                # Files vanish when the model changes while they are on their way.
                time.sleep(_SECONDS_TO_REPLACE_A_STAGE)
                if self.server.ask("offer").name("edition") == offer.edition:
                    raise

    def _weights(self, directory: ModelDirectory, offer: Offer) -> np.ndarray:
        """The model's own; or while it trains, those of its best epoch so far, and zeros before the first."""
        if directory.has("weights"):
            weights = directory.load_array("weights/weights")
        elif offer.snapshot:
            weights = fetch_snapshot(self.server, self.assignment, offer.snapshot)
        else:
            weights = np.zeros(count_weights(directory), np.float32)
        check_weights(directory, weights)
        return weights

    def beat(self) -> None:
        """From a thread, because one chunk can take longer than a lease."""
        with self.assignment.connect() as server:
            while time.monotonic() < self._stuck_at:
                with suppress(SinuheError):  # the main thread meets the same failure, and reports it
                    server.ask("alive", client=self.name)
                time.sleep(_HEARTBEAT_SECONDS)
        os._exit(1)

    def work_until_outdated(self) -> None:
        """The last result leaves, and the next chunk arrives, while one is being translated."""
        chunk: Message | None = None
        result = _Result()
        while True:
            ticket = self.server.send(
                "work",
                [as_array(result.content)],
                client=self.name,
                edition=self.edition,
                finished=result.key,
                outcome=result.outcome,
                holding=[chunk.name("key")] if chunk else [],
            )
            result = self._translate(chunk) if chunk else _Result()
            reply = self.server.receive(ticket)
            chunk = reply if reply.kind == "chunk" else None
            if reply.kind == "outdated" and not result.key:
                return

    def _translate(self, chunk: Message) -> _Result:
        key, content = chunk.name("key"), chunk.payload()
        self._stuck_at = time.monotonic() + _STUCK_SECONDS + _STUCK_SECONDS_A_BYTE * len(content)
        try:
            request = json.loads(content)
            results = self.translator.translate_batch(request["lines"], _options_of(request["options"]))
            content = json.dumps([[one.to_json() for one in nbest] for nbest in results]).encode()
            check_size(len(content) + MAX_HEADER_BYTES)
            return _Result(key, "translated", content)
        except (InputError, Refusal) as error:
            return _Result(key, "invalid", json.dumps(str(error)).encode())
        except Exception as error:
            log.warning("A chunk could not be translated: %r", error)
            return _Result(key, "failed")
        finally:
            self._stuck_at = float("inf")


@lru_cache(maxsize=4)
def _options_of(text: str) -> Options:
    """Every chunk of a job brings the same ones, which may hold a long glossary."""
    return Options.from_json(json.loads(text))
