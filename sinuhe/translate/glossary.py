"""Terms whose translation the user dictates."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from sinuhe.errors import InputError
from sinuhe.settings import Settings
from sinuhe.storage.lines import TextFile
from sinuhe.text.processor import TextProcessor
from sinuhe.text.segments import Segment, Term

Value = TypeVar("Value")


def read_glossary(file: TextFile, settings: Settings) -> list[tuple[str, str]]:
    """From TBX or any other file of pairs. A term that stands alone in a table's row is kept untranslated."""
    from sinuhe.formats.registry import TABLE, TEXT, format_of, read_corpus
    from sinuhe.formats.tables import read_pairs

    languages = settings.source_language, settings.target_language
    if format_of(file.path) in (TABLE, TEXT):
        terms = list(read_pairs(file, *languages, Counter(), keep_untranslated=True))
    else:
        terms = [pair[:2] for pair in read_corpus(file, *languages, Counter()) if pair.source.strip()]
    if not terms:
        raise InputError(f"{file.name} holds no terms. Put a term, a tab and its translation on each line.")
    return terms


class PhraseIndex(Generic[Value]):
    """Values by sequences of words, whatever their case."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, ...], list[Value]] = {}
        self._lengths: dict[str, set[int]] = {}  # by first word

    def __bool__(self) -> bool:
        return bool(self._values)

    def values_of(self, words: Sequence[str]) -> list[Value]:
        """The list to add to."""
        key = tuple(map(str.lower, words))
        self._lengths.setdefault(key[0], set()).add(len(key))
        return self._values.setdefault(key, [])

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, int, list[Value]]]:
        """The start, end and values of each match."""
        lowered = tuple(map(str.lower, words))
        for start, word in enumerate(lowered):
            for length in self._lengths.get(word, ()):
                if start + length <= len(lowered) and (
                    values := self._values.get(lowered[start : start + length])
                ):
                    yield start, start + length, values


class _Entry(NamedTuple):
    source: list[str]  # as written
    translation: str  # empty if the term is kept

    def fits(self, written: Sequence[str]) -> bool:
        """Case counts only in names and acronyms: Apple is not apple, nor US us."""
        return not any(
            word.islower()
            and not own.islower()
            and (not self.translation or (own.isupper() and len(own) > 1))
            for own, word in zip(self.source, written, strict=True)
        )


class Glossary:
    def __init__(self, terms: Iterable[tuple[str, str]], text: TextProcessor) -> None:
        self._text = text
        self._index: PhraseIndex[_Entry] = PhraseIndex()
        for term, translation in terms:
            # A word follows, because an abbreviation's full stop is its own only inside a sentence.
            if words := text.split(f"{term} x").cased_words()[:-1]:
                is_kept = translation.split() == term.split()
                self._index.values_of(words).append(_Entry(words, "" if is_kept else translation.strip()))

    def apply(self, segment: Segment) -> Segment:
        """Where terms overlap, the longer one wins, and then the earlier."""
        written, taken, terms = segment.cased_words(), set(segment.kept), {}
        matches = [
            (range(piece.start + start, piece.start + end), entries)
            for piece in segment.ranges()
            for start, end, entries in self._index.find(written[piece.start : piece.stop])
        ]
        for span, entries in sorted(matches, key=lambda match: -len(match[0])):
            words = written[span.start : span.stop]
            fitting = [entry for entry in entries if entry.fits(words)]
            if fitting and taken.isdisjoint(span):
                taken.update(span)
                terms[span.start] = self._term(max(fitting, key=lambda entry: entry.source == words))
        return segment._replace(terms=terms) if terms else segment

    def _term(self, entry: _Entry) -> Term:
        target = self._text.split_target(entry.translation)
        return Term(len(entry.source), tuple(target.words()), target.tokens)
