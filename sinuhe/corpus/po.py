"""Translated pairs from gettext PO catalogues."""

import gettext
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polib

from sinuhe.corpus.languages import base_language, normal_code
from sinuhe.corpus.lines import damaged, open_bytes
from sinuhe.errors import InputError
from sinuhe.progress import log

_DEFAULT_COMMENT = re.compile(r'^Default: "(.*?)"$', re.MULTILINE | re.DOTALL)
_PLURAL_RULE = re.compile(r"plural\s*=([^;]+)")
_TYPICAL_PLURAL = 5


def read_po(
    path: Path, source_language: str, target_language: str, skipped: Counter[str]
) -> Iterator[tuple[str, str]]:
    """Yield (source, target). The msgid is the source, unless the catalogue translates into the source."""
    catalogue = load_catalogue(path)
    reverse = _is_reversed(path, catalogue.metadata.get("Language", ""), source_language, target_language)
    singular, plural = _plural_indices(catalogue.metadata.get("Plural-Forms", ""))
    for entry in catalogue:
        if entry.obsolete or entry.fuzzy:
            skipped["obsolete" if entry.obsolete else "fuzzy"] += 1
            continue
        if entry.msgid_plural:
            pairs = [(entry.msgid_plural, entry.msgstr_plural.get(plural, ""))]
            if singular != plural:
                pairs.insert(0, (_original(entry), entry.msgstr_plural.get(singular, "")))
        else:
            pairs = [(_original(entry), entry.msgstr)]
        for original, translation in pairs:
            if not translation:
                skipped["untranslated"] += 1
            else:
                yield (translation, original) if reverse else (original, translation)


def load_catalogue(path: Path) -> polib.POFile:
    # polib reads neither archives nor pipes.
    with tempfile.TemporaryDirectory() as folder, open_bytes(path) as stream:
        plain = Path(folder, "catalogue.po")
        with plain.open("wb") as file:
            try:
                shutil.copyfileobj(stream, file)
            except Exception as error:  # each decompressor has its own exception types
                raise damaged(str(path), error) from None
        try:
            return polib.pofile(str(plain))
        except UnicodeError:
            raise InputError(
                f"{path} is not in the encoding that it declares, {polib.detect_encoding(str(plain))}. "
                "Save it as UTF-8, with charset=UTF-8 in its Content-Type."
            ) from None
        except OSError as error:
            line = re.search(r"\(line (\d+)\)(.*)", str(error))
            place = f"{path}, line {line[1]}: not valid PO{line[2]}" if line else f"{path}: {error}"
            raise InputError(f"{place}. Mend it; `msgfmt --check` lists what is wrong.") from None


def _original(entry: polib.POEntry) -> str:
    """Where the msgid is only a key, the text is in a comment."""
    default = _DEFAULT_COMMENT.search(entry.comment)
    return polib.unescape(default[1]).replace("&quot;", '"') if default else entry.msgid


def _is_reversed(path: Path, declared: str, source_language: str, target_language: str) -> bool:
    if not declared.strip():
        return False
    for simplify in (normal_code, base_language):
        if simplify(declared) == simplify(target_language):
            return False
        if simplify(declared) == simplify(source_language):
            log.info("%s translates into %s, so its msgstr is read as the source", path, declared)
            return True
    raise InputError(
        f"{path} translates into {declared}, but the model is from {source_language} to {target_language}. "
        "Leave the file out, or correct --from, --to or its Language header."
    )


def _plural_indices(plural_forms: str) -> tuple[int, int]:
    """Which msgstr translates the msgid, and which the msgid_plural. In Arabic, the first is for zero."""
    rule = _PLURAL_RULE.search(plural_forms)
    try:
        index_of = gettext.c2py(rule[1].strip() if rule else "n != 1")
        return index_of(1), index_of(_TYPICAL_PLURAL)
    except (ValueError, ZeroDivisionError):  # a template says plural=EXPRESSION
        return 0, 1
