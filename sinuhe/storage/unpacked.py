"""Checking the copies under `unpacked/`. Each is a model directory of its own, which can be made again."""

from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.storage.directory import MANIFEST, ModelDirectory


def discard_damaged_copies(directory: ModelDirectory) -> bool:
    """Whether there were any. Without its manifest, a copy is made anew when it is next needed."""
    found = False
    for manifest in sorted(directory.unpacked.rglob(MANIFEST)):
        try:
            ModelDirectory(manifest.parent).verify()
        except InputError as error:
            found, damage = True, str(error).partition(". Copy the model")[0]
            try:
                manifest.unlink(missing_ok=True)
            except OSError:
                raise InputError(f"{damage}. Delete {directory.unpacked}, which is only a copy.") from None
            log.warning("%s. It is only a copy, and is unpacked again.", damage)
    return found
