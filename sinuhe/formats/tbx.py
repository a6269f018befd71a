"""Terms from TBX termbases, of version 2 and of version 3."""

from collections import Counter
from collections.abc import Iterator

from sinuhe.formats.pairs import TextPair
from sinuhe.formats.tmx import other_languages
from sinuhe.formats.xml import XML_LANG, Element, stream_elements
from sinuhe.storage.lines import TextFile
from sinuhe.text.languages import find_sides

_STATUS = ("administrativeStatus", "normativeAuthorization", "usageStatus", "status")
_SHUNNED = ("deprecated", "superseded", "notrecommended", "not recommended", "obsolete", "forbidden")


def read_tbx(
    file: TextFile, source_language: str, target_language: str, skipped: Counter[str]
) -> Iterator[TextPair]:
    """Each source term of a concept, with the concept's best target term."""
    found: set[str] = set()
    has_both = False
    for concept in stream_elements(file.path, "termEntry", "conceptEntry"):
        sections = list(concept.iterchildren("{*}langSet", "{*}langSec"))
        codes = [section.get(XML_LANG) or section.get("lang", "") for section in sections]
        found.update(code or "no language" for code in codes)
        if (sides := find_sides(codes, source_language, target_language)) is None:
            skipped["untranslated" if len(codes) < 2 else "other languages"] += 1
            continue
        has_both = True
        sources, targets = (_terms(sections, codes, codes[side]) for side in sides)
        usable = [term for term, status in targets.items() if not status.startswith(_SHUNNED)]
        if not sources or not usable:
            skipped["untranslated"] += 1
            continue
        best = max(usable, key=lambda term: targets[term].startswith("preferred"))
        yield from (TextPair(source, best) for source in sources)
    if found and not has_both:
        raise other_languages(file.path, sorted(found), source_language, target_language)


def _terms(sections: list[Element], codes: list[str], code: str) -> dict[str, str]:
    """Their status, by term."""
    terms = {}
    for section in (section for section, own in zip(sections, codes, strict=True) if own == code):
        for term in section.iter("{*}term"):
            notes = term.getparent().iter("{*}termNote", *(f"{{*}}{name}" for name in _STATUS))
            statuses = (note.text or "" for note in notes if note.get("type", _STATUS[0]) in _STATUS)
            if text := " ".join("".join(term.itertext()).split()):
                terms[text] = next(statuses, "").strip().lower()
    return terms
