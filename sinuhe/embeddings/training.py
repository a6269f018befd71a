"""Monolingual skip-gram vectors with character n-grams, trained by gensim."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sinuhe.errors import InputError
from sinuhe.storage.atomic import replacing
from sinuhe.storage.lines import TextFile
from sinuhe.text.tokenizer import Tokenizer, split_on_spaces


@dataclass(frozen=True, kw_only=True)
class Training:
    dimensions: int = 100
    epochs: int = 5
    window: int = 5
    min_count: int = 2
    subsampling: float = 1e-3  # words with a higher share of the text are often skipped
    buckets: int = 50_000  # gensim's 2 M would take 800 MB
    seed: int = 1
    workers: int = 1  # only one is reproducible


@contextmanager
def spooled_text(file: TextFile, language: str | None, lowercase: bool) -> Iterator[Iterable[list[str]]]:
    """Sentences to read in each epoch. The file is checked and tokenised once, so it may be a pipe."""
    from gensim.models.word2vec import LineSentence

    split = split_on_spaces if language is None else Tokenizer(language).words
    with tempfile.TemporaryFile() as spool:
        for line in file.lines():
            text = " ".join(split(line))
            spool.write((text.lower() if lowercase else text).encode() + b"\n")
        yield LineSentence(spool)


def train_subwords(
    sentences: Iterable[Sequence[str]], training: Training, after_epoch: Callable[[], None] = lambda: None
) -> Any:
    """A gensim FastText model. `sentences` is read once to count words, and once in each epoch."""
    from gensim.models import FastText
    from gensim.models.callbacks import CallbackAny2Vec

    class Reporter(CallbackAny2Vec):
        def on_epoch_end(self, model: Any) -> None:
            after_epoch()

    model = FastText(
        sg=1,
        alpha=0.05,
        min_n=3,
        max_n=5,
        vector_size=training.dimensions,
        window=training.window,
        min_count=training.min_count,
        sample=training.subsampling,
        bucket=training.buckets,
        seed=training.seed,
        workers=training.workers,
    )
    model.build_vocab(sentences)
    if len(model.wv) == 0:
        raise InputError(
            f"No word of the text reaches a count of {training.min_count}. "
            "Give more text, or lower --min-count."
        )
    model.train(sentences, total_examples=model.corpus_count, epochs=training.epochs, callbacks=[Reporter()])
    return model


def vectors_of(model: Any, words: Sequence[str]) -> np.ndarray:
    """float32[words, dimensions]. A word that the model never saw gets the mean of its n-grams."""
    matrix = np.empty((len(words), model.vector_size), np.float32)
    for row, word in enumerate(words):
        matrix[row] = model.wv[word]
    return matrix


def save_subwords(model: Any, path: Path) -> None:
    """In fastText's format, which gensim's `load_facebook_vectors` opens."""
    from gensim.models.fasttext import save_facebook_model

    with replacing(path) as temporary:
        save_facebook_model(model, str(temporary))
