"""A server that holds one of the further shards, and does as the first server says."""

import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from sinuhe.progress import log
from sinuhe.settings import Settings
from sinuhe.storage.directory import CHECKPOINTS, sha256_of
from sinuhe.wire.connection import Connection
from sinuhe.wire.endpoints import own_host_towards
from sinuhe.wire.listener import Listener, Request
from sinuhe.wire.messages import Message, Refusal, malformed
from sinuhe_server.options import ServerOptions
from sinuhe_server.shard import BLOCK_WEIGHTS, Plan, Shard, copy_blocks, restarted

_HEARTBEAT_SECONDS = 0.2


class Member:
    def __init__(
        self, root: Path, index: int, first: Connection, listener: Listener, options: ServerOptions
    ) -> None:
        self.folder, self.index, self.first = root / CHECKPOINTS, index, first
        self.listener, self.options = listener, options
        self.shard: Shard | None = None
        self._failure: Exception | None = None
        self._swapping = threading.Lock()

    def run(self) -> None:
        """Until the weights are trained."""
        follower = threading.Thread(target=self._follow, daemon=True)
        follower.start()
        try:
            while follower.is_alive():
                self.listener.serve(self._handle, 0.1)
        finally:
            if self.shard:
                self.shard.close()
        if self._failure:
            raise self._failure
        if self.shard:
            self.shard.remove_files()
            with suppress(OSError):
                self.folder.rmdir()
        log.info("The weights are trained.")

    def _handle(self, request: Request) -> Message:
        with self._swapping:
            message, shard = request.message, self.shard
            if message.kind == "hello":
                raise Refusal(
                    "shard", f"This is a further shard. Use the first server, {self.first.endpoint}."
                )
            if shard is None:
                raise restarted()
            if message.kind == "pull":
                return shard.pull(message)
            if message.kind == "push":
                return shard.push(message)
            if message.kind not in ("save", "saved") or not request.from_server:
                raise malformed("a shard takes no such request")
            shard.check_generation(message)
            if message.kind == "saved":
                return shard.saved_block(message)
            saving = shard.save(message.integer("checkpoint", 1))
            return Message("saving", checksum=saving.result() if saving.done() else "")

    def _follow(self) -> None:
        try:
            endpoint, process = self.listener.endpoint, secrets.token_hex(8)
            if endpoint.is_wildcard:
                endpoint = endpoint._replace(host=own_host_towards(self.first.endpoint))
            while self._heartbeat(str(endpoint), process):
                pass
        except Exception as error:
            self._failure = error

    def _heartbeat(self, endpoint: str, process: str) -> bool:
        generation = self.shard.plan.generation if self.shard else ""
        reply = self.first.ask(
            "join",
            index=self.index,
            shards=self.options.shards,
            process=process,
            endpoint=endpoint,
            generation=generation,
        )
        if reply.kind == "trained":
            return False
        if reply.name("generation") == generation:
            time.sleep(_HEARTBEAT_SECONDS)
        else:
            self._load(reply)
        return True

    def _load(self, reply: Message) -> None:
        with self._swapping:
            if self.shard:
                self.shard.close()
            self.shard = None
        plan = Plan._make(reply.field(name, kind) for name, kind in Plan.__annotations__.items())
        settings = Settings.from_json(reply.field("settings", dict))

        def counts_from(first: int) -> np.ndarray:
            (counts,) = self.first.ask("counts", index=self.index, first=first).arrays_of(np.float32)
            if len(counts) != min(BLOCK_WEIGHTS, plan.size - first):
                raise malformed("a block of counts has the wrong length")
            return counts

        try:
            self._restore(plan)
        except Refusal as refusal:
            if refusal.reason == "restarted":
                return  # the next heartbeat brings another plan
            raise
        self.shard = Shard(plan, settings, self.folder, counts_from, self.options.audit)
        log.info("Holding %s weights, from checkpoint %d.", f"{plan.size:,}", plan.checkpoint)

    def _restore(self, plan: Plan) -> None:
        path = plan.path(self.folder, plan.checkpoint)
        if plan.checkpoint and not (path.is_file() and sha256_of(path) == plan.checksum):
            asking = {"generation": plan.generation, "index": self.index}
            copy_blocks(lambda offset: self.first.ask("restore", offset=offset, **asking), path)
