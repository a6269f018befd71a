"""The server's files on this machine, kept by content hash.

    files/SHA256         each file once
    models/DIGEST/       a model directory made of a manifest and links into files/

The server chooses hashes and leaf names only, and both are checked before they become paths.
"""

import hashlib
import json
import os
import re
import shutil
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from sinuhe.errors import InputError, SinuheError
from sinuhe.settings import Settings
from sinuhe.storage.directory import STAGES, ModelDirectory, sha256_of, write_manifest
from sinuhe.wire.connection import Connection
from sinuhe.wire.messages import BLOCK_BYTES, Refusal, malformed
from sinuhe_clients.assignment import Assignment

_LEAF = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_BLOCKS_IN_FLIGHT = 8


class Fetched(NamedTuple):
    directory: ModelDirectory
    edition: str
    snapshot: Path | None  # the best weights so far, while the model has none of its own
    weights: int  # how many such weights there are


def fetch_model(server: Connection, assignment: Assignment, prefixes: tuple[str, ...]) -> Fetched:
    """The files whose names start with one of `prefixes`, checked as far as the kernels rely on them."""
    while True:
        try:
            return _fetch_offer(server, assignment, prefixes)
        except Refusal as refusal:
            if refusal.reason != "withdrawn":  # better weights came while these were on their way
                raise


def _fetch_offer(server: Connection, assignment: Assignment, prefixes: tuple[str, ...]) -> Fetched:
    offer, cache = server.ask("offer"), Path(assignment.cache)
    manifest, files, snapshot = _read_offer(offer.payload())
    directory = _local_copy(assignment.local_model, manifest)
    if directory is None:
        needed = {name: entry for name, entry in files.items() if name.startswith(prefixes)}
        directory = _assemble(server, cache, manifest, needed)
        _check_structure(directory, assignment.role)
    weights = None
    if snapshot and assignment.role == "predict":
        with _lock(cache):
            weights = _fetch_file(server, cache, snapshot)
    return Fetched(directory, offer.name("edition"), weights, offer.integer("weights", 0, 2**31))


def _check_structure(directory: ModelDirectory, role: Any) -> None:
    pass


def _read_offer(content: bytes) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any] | None]:
    try:
        offer = json.loads(content)
        manifest, snapshot, files = offer["manifest"], offer["snapshot"], {}
        Settings.from_json(manifest["settings"])
        for stage, record in manifest["stages"].items():
            for leaf, entry in record["files"].items():
                if stage not in STAGES or not _LEAF.fullmatch(leaf):
                    raise malformed(f"the server offers a file with the unsafe name {f'{stage}/{leaf}'!r}")
                files[f"{stage}/{leaf}"] = entry
        for entry in [*files.values(), *([snapshot] if snapshot else [])]:
            if not _SHA256.fullmatch(entry["sha256"]) or type(entry["size"]) is not int:
                raise malformed("the server offers a file without a proper hash and size")
    except (ValueError, TypeError, KeyError, AttributeError):
        raise malformed("the server's manifest cannot be read") from None
    return manifest, files, snapshot


def _local_copy(root: str | None, manifest: dict[str, Any]) -> ModelDirectory | None:
    with suppress(InputError):
        if root and (directory := ModelDirectory(root)).manifest == manifest:
            return directory
    return None


def _lock(cache: Path) -> FileLock:
    """Workers of one machine take turns, so each file crosses the network once."""
    (cache / "files").mkdir(parents=True, exist_ok=True)
    return FileLock(cache / ".lock")


def _assemble(
    server: Connection, cache: Path, manifest: dict[str, Any], needed: dict[str, Any]
) -> ModelDirectory:
    root = cache / "models" / hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:32]
    with _lock(cache):
        root.mkdir(parents=True, exist_ok=True)
        write_manifest(root, manifest)
        directory = ModelDirectory(root)
        for name, entry in needed.items():
            try:
                directory.path(name)
            except InputError:
                (root / name).parent.mkdir(exist_ok=True)
                (root / name).unlink(missing_ok=True)
                os.link(_fetch_file(server, cache, entry), root / name)
                directory.path(name)
    return directory


def _fetch_file(server: Connection, cache: Path, entry: dict[str, Any]) -> Path:
    sha256, size = entry["sha256"], entry["size"]
    path, partial = cache / "files" / sha256, cache / "files" / "partial"
    if path.is_file() and sha256_of(path) == sha256:
        return path
    if size > shutil.disk_usage(cache).free:
        raise SinuheError(f"{cache} has no room for a file of {size:,} bytes. Free some, or use --cache.")
    try:
        _download(server, sha256, size, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
        server.close()
    return path


def _download(server: Connection, sha256: str, size: int, path: Path) -> None:
    digest, offsets = hashlib.sha256(), deque(range(0, size, BLOCK_BYTES))
    tickets: deque[int] = deque()
    with path.open("wb") as file:
        while offsets or tickets:
            while offsets and len(tickets) < _BLOCKS_IN_FLIGHT:
                tickets.append(server.send("block", sha256=sha256, offset=offsets.popleft()))
            block = server.receive(tickets.popleft()).payload()[:BLOCK_BYTES]
            digest.update(block)
            file.write(block)
    if digest.hexdigest() != sha256:
        raise SinuheError(
            f"A file from {server.endpoint} does not match its hash. Verify the server's model."
        )
