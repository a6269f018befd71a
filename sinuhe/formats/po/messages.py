"""Translated pairs from gettext PO catalogues."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polib
import regex

from sinuhe.errors import InputError
from sinuhe.formats.pairs import TextPair
from sinuhe.formats.plurals import PluralRule
from sinuhe.progress import log
from sinuhe.storage.lines import TextFile, damaged, open_bytes
from sinuhe.text.languages import base_language, normal_code
from sinuhe.text.tokenizer import PLACEHOLDER

_DEFAULT_COMMENT = re.compile(r'^Default: "(.*?)"$', re.MULTILINE | re.DOTALL)


class Form(NamedTuple):
    """One msgstr of a message."""

    source: str
    translation: str
    context: str | None  # the msgctxt, with the number of a plural form
    plural_index: int | None = None


def read_po(
    path: Path, source_language: str, target_language: str, skipped: Counter[str]
) -> Iterator[tuple[str, str]]:
    """Yield (source, target)."""
    return (pair[:2] for pair in read_messages(TextFile(path), source_language, target_language, skipped))


def read_messages(
    file: TextFile, source_language: str, target_language: str, skipped: Counter[str]
) -> Iterator[TextPair]:
    """The msgid is the source, unless the catalogue translates into the source."""
    path = file.path
    catalogue, _ = load_catalogue(path)
    reverse = _is_reversed(path, catalogue.metadata.get("Language", ""), source_language, target_language)
    rule = PluralRule.parse(catalogue.metadata.get("Plural-Forms", "")) or PluralRule.of_language(
        source_language if reverse else target_language
    )
    for entry in catalogue:
        if entry.obsolete or entry.fuzzy:
            skipped["obsolete" if entry.obsolete else "fuzzy"] += 1
            continue
        for source, translation, context, _ in forms_of(entry, rule):
            if not translation:
                skipped["untranslated"] += 1
            elif reverse:
                yield TextPair(translation, source, context=context)
            else:
                yield TextPair(source, translation, context=context)


def forms_of(entry: polib.POEntry, rule: PluralRule) -> Iterator[Form]:
    original = _original(entry)
    if not entry.msgid_plural:
        yield Form(original, entry.msgstr, entry.msgctxt)
        return
    # "One file" cannot be the source of a form that is also for 21.
    shows_number = set(regex.findall(PLACEHOLDER, original)) >= set(
        regex.findall(PLACEHOLDER, entry.msgid_plural)
    )
    for index in rule.forms():
        singular = rule.is_singular(index) and (shows_number or rule.is_for_one_number(index))
        source = original if singular else entry.msgid_plural
        yield Form(source, entry.msgstr_plural.get(index, ""), f"{entry.msgctxt or ''}[{index}]", index)


def load_catalogue(path: Path) -> tuple[polib.POFile, str]:
    """The messages, and the file's text."""
    # polib reads neither archives nor pipes.
    with tempfile.TemporaryDirectory() as folder, open_bytes(path) as stream:
        plain = Path(folder, "catalogue.po")
        with plain.open("wb") as file:
            try:
                shutil.copyfileobj(stream, file)
            except Exception as error:  # each decompressor has its own exception types
                raise damaged(str(path), error) from None
        try:
            catalogue = polib.pofile(str(plain))
            return catalogue, plain.read_bytes().decode(catalogue.encoding).removeprefix("\ufeff")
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
