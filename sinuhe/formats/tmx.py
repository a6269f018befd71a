"""Translated pairs from TMX memories."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sinuhe.errors import InputError
from sinuhe.formats.inline import Segment
from sinuhe.formats.pairs import TextPair
from sinuhe.formats.xml import XML_LANG, stream_elements
from sinuhe.storage.lines import TextFile
from sinuhe.text.languages import closeness, find_sides


def read_tmx(
    file: TextFile, source_language: str, target_language: str, skipped: Counter[str]
) -> Iterator[TextPair]:
    """A unit may hold any number of languages, in any order."""
    sides_of: dict[tuple[str, ...], tuple[int, int] | None] = {}
    for unit in stream_elements(file.path, "tu"):
        variants = list(unit.iterchildren("{*}tuv"))
        codes = tuple(variant.get(XML_LANG) or variant.get("lang", "") for variant in variants)
        if codes not in sides_of:
            sides_of[codes] = find_sides(codes, source_language, target_language)
        if (sides := sides_of[codes]) is None:
            skipped["untranslated" if len(codes) < 2 else "other languages"] += 1
            continue
        source, target = (next(variants[side].iterchildren("{*}seg"), None) for side in sides)
        if source is None or target is None:
            skipped["untranslated"] += 1
            continue
        segment = Segment(source)
        if (translation := segment.text_of(target)).strip():
            yield TextPair(segment.text, translation)
        else:
            skipped["untranslated"] += 1
    found = sorted({code or "no language" for codes in sides_of for code in codes})
    if not any(sides_of.values()) and not all(closeness(code, source_language) for code in found):
        raise other_languages(file.path, found, source_language, target_language)


def other_languages(path: Path, found: list[str], source_language: str, target_language: str) -> InputError:
    return InputError(
        f"{path} holds {', '.join(found)}, but no unit in both {source_language} and {target_language}. "
        "Leave the file out, or correct --from and --to."
    )
