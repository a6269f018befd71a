"""The model's files, offered to clients by their content hash."""

import hashlib
import json
from pathlib import Path
from typing import Any

from sinuhe.errors import InputError
from sinuhe.storage.directory import ModelDirectory
from sinuhe.wire.messages import BLOCK_BYTES, Message, Refusal, as_array


class Files:
    """A request names a hash and never a path, so only what is offered can be read."""

    def __init__(self, directory: ModelDirectory, snapshot: tuple[Path, str] | None) -> None:
        """`snapshot` is the file and hash of the weights to translate with while training goes on."""
        self._directory, self._snapshot = directory, snapshot
        self._names = {entry["sha256"]: name for name, entry in directory.files().items()}
        self._offer: dict[str, Any] = {"manifest": directory.manifest, "snapshot": None}
        if snapshot:
            self._offer["snapshot"] = {"sha256": snapshot[1], "size": snapshot[0].stat().st_size}
        self._content = json.dumps(self._offer).encode()
        self.edition = hashlib.sha256(self._content).hexdigest()

    def offer(self, _: Message) -> Message:
        return Message("offer", [as_array(self._content)], edition=self.edition)

    def block(self, request: Message) -> Message:
        sha256, offset = request.name("sha256"), request.integer("offset", 0, 2**48)
        try:
            with self._path(sha256).open("rb") as file:
                file.seek(min(offset, file.seek(0, 2)))
                return Message("block", [as_array(file.read(BLOCK_BYTES))])
        except (InputError, OSError) as error:
            raise Refusal("damaged", f"On the server: {error}") from None

    def _path(self, sha256: str) -> Path:
        if self._snapshot and sha256 == self._snapshot[1]:
            return self._snapshot[0]
        if sha256 not in self._names:
            raise Refusal("withdrawn", "The server offers no file with that hash.")
        return self._directory.path(self._names[sha256])
