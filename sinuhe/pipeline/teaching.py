"""Corrections at work: their sentences are recalled, and their phrases offered to the decoder."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from sinuhe.decode.suggestions import Suggestion
from sinuhe.errors import InputError
from sinuhe.pipeline.glossary import PhraseIndex
from sinuhe.storage.corrections import Corrections, NewPhrase, key_of, read_corrections
from sinuhe.storage.directory import MANIFEST, ModelDirectory

# In nats, over the table's best translation. A choice among usual translations is left to the context. A
# surprising word is the user's own term, and must outweigh all the longer biphrases around it.
_BONUS, _BONUS_A_WORD, _BONUS_A_SURPRISE = 4.0, 1.0, 25.0


class Taught:
    """The corrections as they were at one moment."""

    def __init__(self, corrections: Corrections) -> None:
        self.corrections = corrections
        self._phrases: PhraseIndex[NewPhrase] = PhraseIndex()
        # The latest translation of a phrase replaces the earlier ones.
        for correction in corrections.values():
            for phrase in correction.phrases:
                self._phrases.values_of(phrase.source.split())[:] = [phrase]

    def lookup(self, text: str) -> str | None:
        correction = self.corrections.get(key_of(text)) if self.corrections else None
        return correction.target if correction else None

    def suggestions(self, words: Sequence[str]) -> Iterator[Suggestion]:
        for start, end, (phrase,) in self._phrases.find(words) if self._phrases else ():
            bonus = _BONUS + _BONUS_A_WORD * (end - start) + _BONUS_A_SURPRISE * phrase.surprises
            yield Suggestion(start, end, tuple(phrase.target.split()), forced=False, bonus=bonus)

    def sources(self) -> set[str]:
        """Of the phrases, in lower case."""
        return {phrase.source.lower() for each in self.corrections.values() for phrase in each.phrases}


class Watcher:
    """Follows what any process teaches a model."""

    def __init__(self, directory: ModelDirectory) -> None:
        self._root, self._manifest = directory.root, directory.root / MANIFEST
        self._taught = Taught(read_corrections(directory))
        self._stamp: object = None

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
        corrections = read_corrections(ModelDirectory(self._root))
        if list(corrections.values()) != list(self._taught.corrections.values()):
            self._taught = Taught(corrections)
