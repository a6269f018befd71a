"""Corrections at work: their sentences are recalled, and their phrases offered to the decoder."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from sinuhe.decode.suggestions import Suggestion
from sinuhe.errors import InputError
from sinuhe.storage.corrections import Corrections, TaughtPhrase, key_of, read_corrections
from sinuhe.storage.directory import MANIFEST, ModelDirectory
from sinuhe.text.wrapping import with_breaks_of
from sinuhe.translate.glossary import PhraseIndex

# In nats, over the best translation in the table. A mere wording is left to the context, but a
# term must outweigh all the longer biphrases around it.
_BONUS_A_WORD, _BONUS_A_TERM = 1.0, 25.0


class Taught:
    """The corrections as they were at one moment."""

    def __init__(self, corrections: Corrections) -> None:
        self.corrections = corrections
        self._phrases: PhraseIndex[TaughtPhrase] = PhraseIndex()
        later: dict[str, str] = {}
        for correction in reversed(corrections.values()):
            for phrase in correction.phrases:
                if phrase.is_new and not _is_overruled(phrase, later):
                    self._phrases.values_of(phrase.source.split())[:] = [phrase]
            for phrase in correction.phrases:
                later.setdefault(phrase.source.lower(), phrase.target.lower())

    def lookup(self, text: str) -> str | None:
        correction = self.corrections.get(key_of(text)) if self.corrections else None
        if correction is None:
            return None
        is_broken_alike = [*map(key_of, text.strip().split("\n"))] == [
            *map(key_of, correction.source.strip().split("\n"))
        ]
        return (
            correction.target if is_broken_alike else with_breaks_of(text.strip(), correction.target.strip())
        )

    def suggestions(self, words: Sequence[str]) -> Iterator[Suggestion]:
        for start, end, (phrase,) in self._phrases.find(words) if self._phrases else ():
            bonus = _BONUS_A_WORD * (end - start) + _BONUS_A_TERM * phrase.terms
            yield Suggestion(start, end, tuple(phrase.target.split()), forced=False, bonus=bonus)

    def sources(self) -> set[str]:
        """Of the phrases, in lower case."""
        return {phrase.source.lower() for each in self.corrections.values() for phrase in each.phrases}


def _is_overruled(phrase: TaughtPhrase, later: dict[str, str]) -> bool:
    """By a later translation of itself, or by another one of a part of it."""
    words, target = phrase.source.lower().split(), f" {phrase.target.lower()} "
    parts = (" ".join(words[start:end]) for start, end in combinations(range(len(words) + 1), 2))
    return " ".join(words) in later or any(
        part in later and f" {later[part]} " not in target for part in parts
    )


class Watcher:
    """Follows what any process teaches a model."""

    def __init__(self, directory: ModelDirectory) -> None:
        self._root, self._manifest = directory.root, directory.root / MANIFEST
        self._taught = Taught(read_corrections(directory))
        self._stamp: object = None
        self._reading = threading.Lock()  # so that an older state cannot replace a newer one

    def current(self) -> Taught:
        # While the model is being replaced, the last corrections that could be read hold.
        with suppress(InputError, OSError):
            status = self._manifest.stat()
            stamp = (status.st_ino, status.st_mtime_ns, status.st_size)
            if stamp != self._stamp:
                self.refresh()
                self._stamp = stamp
        return self._taught

    def refresh(self) -> None:
        with self._reading:
            corrections = read_corrections(ModelDirectory(self._root))
            if list(corrections.values()) != list(self._taught.corrections.values()):
                self._taught = Taught(corrections)
