"""A model's manifest: its settings, and the size and hash of each file."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from sinuhe.errors import InputError
from sinuhe.settings import Settings

FORMAT_VERSION = 4  # a model keeps the one that it was started with, until it gets a stage that needs this
MANIFEST = "model.json"
CORRECTIONS = "corrections"  # stored like a stage, but revised by `teach` at any time after training
UPDATES = "updates"  # likewise, by `update`
REVISED = (CORRECTIONS, UPDATES)

_FILE_NAME = re.compile(r"[a-z]{1,30}/[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}")

Manifest = dict[str, Any]


def digest_of(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def files_in(manifest: Manifest) -> dict[str, dict[str, Any]]:
    """The `size` and `sha256` of each file."""
    return {
        f"{stage}/{name}": entry
        for stage, record in manifest["stages"].items()
        for name, entry in record["files"].items()
    }


class Revision(NamedTuple):
    """A stage that is one file. That is named after its content, so the old one can stay meanwhile."""

    stage: str
    data: bytes
    record: dict[str, Any]

    @classmethod
    def of(cls, stage: str, data: bytes, suffix: str, report: dict[str, Any]) -> "Revision":
        sha256 = hashlib.sha256(data).hexdigest()
        files = {sha256[:16] + suffix: {"size": len(data), "sha256": sha256}}
        return cls(stage, data, {"files": files, "report": report})

    @property
    def name(self) -> str:
        (leaf,) = self.record["files"]
        return f"{self.stage}/{leaf}"


def with_revisions(manifest: Manifest, revisions: Iterable[Revision]) -> Manifest:
    for stage, _, record in revisions:
        manifest = with_stage(manifest, stage, record)
    return manifest


def with_stage(manifest: Manifest, stage: str, record: dict[str, Any]) -> Manifest:
    # An older release would pass over updates in silence, and fail on the Transformer's shape.
    version = FORMAT_VERSION if stage in (UPDATES, "transformer") else manifest["format"]
    return manifest | {"format": version, "stages": manifest["stages"] | {stage: record}}


def manifest_bytes(manifest: Manifest) -> bytes:
    return (json.dumps({**manifest, "checksum": digest_of(manifest)}, indent=1) + "\n").encode()


def parse_manifest(data: bytes, path: Path) -> Manifest:
    """Anyone can work out a checksum, so the names are checked before they become paths."""
    try:
        manifest = json.loads(data)
        if manifest["format"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {manifest['format']}, and this Sinuhe reads up to version "
                f"{FORMAT_VERSION}. Upgrade Sinuhe."
            )
        if manifest.pop("checksum", None) == digest_of(manifest) and _is_well_formed(manifest, path):
            return manifest
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError(f"{path} is truncated or altered. Copy the model again, or train it with --force.")


def _is_well_formed(manifest: Manifest, path: Path) -> bool:
    Settings.from_json(manifest["settings"])
    files = files_in(manifest)
    if unsafe := [name for name in files if not _FILE_NAME.fullmatch(name)]:
        raise InputError(f"{path} lists a file with the unsafe name {unsafe[0]!r:.200}. Do not use it.")
    return all(isinstance(record["report"], dict) for record in manifest["stages"].values()) and all(
        type(entry["size"]) is int and isinstance(entry["sha256"], str) for entry in files.values()
    )
