"""Check the readers and `fill_document` on files as real tools saved them. Exits with 1 if a check fails.

    python scripts/benchmarks/formats.py DATA/formats [--model MODEL]

Without --model, one is trained on the folder's English-German files. It serves for every target language,
since only markup is judged. Needs translate-toolkit, as the independent reader, and msgfmt.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polib
from lxml import etree
from translate.storage import pypo, tmx, xliff, xliff2

import sinuhe
from sinuhe.formats.names import format_suffix
from sinuhe.formats.registry import format_of, read_corpus
from sinuhe.storage.lines import TextFile, open_bytes
from sinuhe.translate.documents import fill_document

Pair = tuple[str, str]

_OWN_TAG = re.compile(r'<g id="\d+">|</g>|<x id="\d+"/>')
_MARKUP = re.compile(r"%(?:\d\$|\(\w+\))?l{0,2}[sdiuf@]|\$?\{\w+\}|</?[a-z]+\d*(?: \w+=\"[^\"<>]*\")*/?>")
_DECLARED_TARGET = re.compile(r'(?:trgLang="|target-language="|"Language: )([a-z]{2})')
_TEXT_OUTSIDE_CODES = etree.XPath(
    ".//text()[not(ancestor::*[local-name()='bpt' or local-name()='ept' or local-name()='ph' "
    "or local-name()='it'])]"
)
_MODEL_ONLY = sinuhe.Options(memory=False)


class Relabelled:
    def __init__(self, translator: sinuhe.Translator, language: str) -> None:
        self.settings = replace(translator.settings, target_language=language)
        self._translator = translator

    def translate_batch(self, lines: Sequence[str], options: sinuhe.Options) -> list[list[Any]]:
        return self._translator.translate_batch(lines, options)

    def translate_stream(self, lines: Iterable[str], options: sinuhe.Options) -> Iterator[list[Any]]:
        return self._translator.translate_stream(lines, options)


def content_of(path: Path) -> bytes:
    with open_bytes(path) as stream:
        return stream.read()


def target_language(path: Path) -> str:
    if format_suffix(path) == ".tmx":
        variants = etree.fromstring(content_of(path)).iter("tuv")
        codes = (code[:2].lower() for it in variants for name, code in it.items() if name.endswith("lang"))
        return next(code for code in codes if code != "en")
    declared = _DECLARED_TARGET.search(content_of(path).decode())
    return declared[1] if declared else "de"


def independent_pairs(path: Path, language: str) -> Iterator[Pair]:
    """The translated units by translate-toolkit, without their inline codes."""
    if format_of(path).name == "PO":
        for unit in pypo.pofile.parsestring(content_of(path)).units:
            if unit.istranslated():
                sides = (side.strings if unit.hasplural() else [side] for side in (unit.source, unit.target))
                yield from zip(*(map(str, side) for side in sides), strict=True)
    elif format_suffix(path) == ".tmx":
        for unit in tmx.tmxfile.parsestring(content_of(path)).units:
            texts = {
                next(code for name, code in node.items() if name.endswith("lang"))[:2].lower(): node.find(
                    "seg"
                )
                for node in unit.getlanguageNodes()
            }
            yield _text(texts["en"]), _text(texts[language])
    else:
        kind = xliff2.Xliff2File if b"srcLang=" in content_of(path) else xliff.xlifffile
        for unit in kind.parsestring(content_of(path)).units:
            if unit.target:
                marks = [
                    unit.xmlelement.findall(f"{{*}}{side}/{{*}}mrk") for side in ("seg-source", "target")
                ]
                segments = [(_text(source), _text(target)) for source, target in zip(*marks, strict=True)]
                yield from segments or [(unit.source, unit.target)]


def _text(element: Any) -> str:
    return "".join(_TEXT_OUTSIDE_CODES(element))


def _comparable(pairs: Iterable[Pair]) -> Counter[tuple[str, ...]]:
    cleaned = (tuple(" ".join(_OWN_TAG.sub("", text).split()) for text in pair) for pair in pairs)
    return Counter(pair for pair in cleaned if pair[1])


def emptied(path: Path, copy: Path) -> Path:
    """The document with no translation in it."""
    if format_of(path).name == "PO":
        catalogue = polib.pofile(content_of(path).decode())
        for entry in catalogue:
            entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        catalogue.save(str(copy))
    else:
        root = etree.fromstring(content_of(path))
        etree.strip_elements(root, "{*}target", with_tail=False)
        copy.write_bytes(etree.tostring(root))
    return copy


def markup_of_units(path: Path) -> Iterator[tuple[Counter[str], Counter[str]]]:
    """The placeholders and inline elements of each source and its target."""
    if format_of(path).name == "PO":
        for entry in polib.pofile(str(path)):
            targets = list(entry.msgstr_plural.values()) or [entry.msgstr]
            for source, target in zip((entry.msgid, entry.msgid_plural), targets, strict=False):
                yield _markup(source), _markup(target)
        return
    for holder in etree.parse(path).iter("{*}trans-unit", "{*}segment"):
        source, target = list(holder.iterchildren("{*}source", "{*}seg-source"))[-1], holder.find("{*}target")
        yield _markup_in(source), _markup_in(target)


def _markup(text: str) -> Counter[str]:
    return Counter(_MARKUP.findall(text))


def _markup_in(element: Any) -> Counter[str]:
    if element is None:
        return Counter()
    inline = Counter(f"{node.tag} {sorted(node.items())}" for node in element.iterdescendants())
    return inline + _markup("".join(element.itertext()))


def passes_msgfmt(path: Path) -> bool:
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", str(path.with_suffix(".mo")), str(path)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        print(result.stderr, file=sys.stderr)
    return result.returncode == 0


def check(path: Path, translator: Relabelled, scratch: Path) -> tuple[list[object], bool]:
    """A row of the table, and whether all is well."""
    language, suffix = translator.settings.target_language, format_suffix(path)
    pairs = [pair[:2] for pair in read_corpus(TextFile(path), "en", language, Counter())]
    ours, theirs = _comparable(pairs), _comparable(independent_pairs(path, language))
    differences = (ours - theirs).total() + (theirs - ours).total()
    verdicts: dict[str, bool] = {}
    if suffix == ".tmx":
        sources = [source for source, _ in pairs if _MARKUP.search(source)]
        outputs = (nbest[0].text for nbest in translator.translate_stream(sources, _MODEL_ONLY))
        markup = list(zip(map(_markup, sources), map(_markup, outputs), strict=True))
    else:
        filled, again = scratch / f"filled{suffix}", scratch / f"again{suffix}"
        report = fill_document(translator, emptied(path, filled), filled, _MODEL_ONLY)
        markup = list(markup_of_units(filled))
        verdicts["all filled"] = report.left == 0
        if format_of(path).name == "PO":
            verdicts["msgfmt"] = passes_msgfmt(filled)
        complete = path if pairs else filled
        untouched = fill_document(translator, complete, again).filled == 0
        verdicts["round trip"] = untouched and content_of(complete) == content_of(again)
    total = sum(source.total() for source, _ in markup)
    wrong = sum((source - target).total() + (target - source).total() for source, target in markup)
    notes = ", ".join(f"{name}: {'yes' if passed else 'NO'}" for name, passed in verdicts.items())
    row = [path.name, len(pairs), differences, total, wrong, notes]
    return row, not differences and not wrong and all(verdicts.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path, help="a model from English, for raw text")
    arguments = parser.parse_args()
    paths = sorted(
        path for path in arguments.folder.iterdir() if format_of(path).name in ("TMX", "PO", "XLIFF")
    )
    if not paths:
        parser.error(f"{arguments.folder} holds no TMX, XLIFF or PO file")
    languages = {path: target_language(path) for path in paths}
    with tempfile.TemporaryDirectory() as scratch:
        german = [path for path in paths if languages[path] == "de"]
        model = arguments.model or sinuhe.train(
            Path(scratch, "model"), source_language="en", target_language="de", corpus=german, workers=1
        )
        translator, passed = sinuhe.load(model), True
        print("| File | Pairs | Differences | Placeholders and tags | Lost or added | Filling |")
        print("|---|---|---|---|---|---|")
        for path in paths:
            row, ok = check(path, Relabelled(translator, languages[path]), Path(scratch))
            print("| " + " | ".join(map(str, row)) + " |", flush=True)
            passed &= ok
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
