"""Phrase-based machine translation with a globally normalised biphrase model.

The names in `__all__`, and those of `sinuhe.embeddings`, are the public API. Other modules may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sinuhe.errors import InputError, SinuheError

if TYPE_CHECKING:
    from sinuhe.pipeline.evaluation import evaluate
    from sinuhe.pipeline.remote import RemoteTranslator
    from sinuhe.pipeline.training import train
    from sinuhe.pipeline.translation import Options, Translation
    from sinuhe.pipeline.translator import Translator, load
    from sinuhe.scoring import Scores, score

__all__ = [
    "InputError",
    "Options",
    "RemoteTranslator",
    "Scores",
    "SinuheError",
    "Translation",
    "Translator",
    "evaluate",
    "load",
    "score",
    "train",
]

# Imported on first use, so that commands which need no kernel do not wait for Numba.
_HOMES = {
    "Options": "pipeline.translation",
    "RemoteTranslator": "pipeline.remote",
    "Scores": "scoring",
    "Translation": "pipeline.translation",
    "Translator": "pipeline.translator",
    "evaluate": "pipeline.evaluation",
    "load": "pipeline.translator",
    "score": "scoring",
    "train": "pipeline.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sinuhe' has no attribute {name!r}")
    return getattr(import_module(f"sinuhe.{_HOMES[name]}"), name)
