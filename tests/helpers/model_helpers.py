"""For the models that tests share."""

import shutil

from sinuhe.storage.directory import STAMPS


def copy_model(model, destination):
    """Another process may be verifying it, so a temporary file of stamps may vanish at any moment."""
    return shutil.copytree(model, destination, ignore=shutil.ignore_patterns(f".*.{STAMPS}"))
