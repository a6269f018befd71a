"""Filling the untranslated segments of an XLIFF file."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial

from lxml import etree

from sinuhe.errors import InputError
from sinuhe.formats.documents import Gap, require_target
from sinuhe.formats.xliff.entries import OWN_SUBSTATE, UNITS, Entry, child, entries_of, languages_of, marks_in
from sinuhe.formats.xml import XML_LANG, XML_SPACE, Element, local_name, parse
from sinuhe.storage.lines import TextFile
from sinuhe.text.findings import Finding
from sinuhe.text.languages import closeness


class XliffDocument:
    def __init__(self, file: TextFile, source_language: str, target_language: str) -> None:
        path = file.path
        self._root, self._newline = parse(path)
        if local_name(self._root) != "xliff":
            raise InputError(f"{path} is not XLIFF: its root is <{local_name(self._root)}>. Export it again.")
        self._language = target_language.replace("_", "-")
        units = list(self._root.iter(*(f"{{*}}{name}" for name in UNITS)))
        for source, target in dict.fromkeys(map(languages_of, units)):
            require_target(path, target, target_language)
            if source and not closeness(source, source_language):
                raise InputError(
                    f"{path} has its source text in {source}, but the model translates from "
                    f"{source_language}. Use another model, or correct the language that the file declares."
                )
        entries = [entry for unit in units for entry in entries_of(unit)]
        self.gaps = [
            Gap(entry.source.text, entry.context, partial(self._fill, entry))
            for entry in entries
            if entry.status == "untranslated"
        ]
        self.kept = len(entries) - len(self.gaps)

    def render(self) -> str:
        body = etree.tostring(self._root.getroottree(), encoding="unicode")
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'.replace("\n", self._newline)

    def _fill(self, entry: Entry, text: str, origin: str, findings: Sequence[Finding]) -> str:
        if not entry.source.fits(text):
            origin = "model"  # with its tags mended, it is no longer what the user wrote
        qualifier = "mt-suggestion" if origin == "model" else "leveraged-tm"
        target = self._target(entry.holder)
        if local_name(entry.holder) == "segment":
            entry.holder.attrib.update({"state": "translated", "subState": OWN_SUBSTATE + qualifier})
        else:
            target.set("state", "needs-review-translation")
            if entry.mark is None or target.get("state-qualifier") != "mt-suggestion":
                target.set("state-qualifier", qualifier)
        entry.source.write(text, target if entry.mark is None else _mark(entry.holder, target, entry.mark))
        return origin

    def _target(self, holder: Element) -> Element:
        """The holder's target, in a file that declares its language."""
        file = next(holder.iterancestors("{*}file"), self._root)
        owner, name = (
            (self._root, "trgLang") if local_name(holder) == "segment" else (file, "target-language")
        )
        if not owner.get(name, "").strip():
            owner.set(name, self._language)
        if (target := child(holder, "target")) is not None:
            return target
        source = list(holder.iterchildren("{*}source", "{*}seg-source"))[-1]
        target = etree.SubElement(holder, etree.QName(etree.QName(source).namespace, "target"))
        for attribute, value in ((XML_SPACE, source.get(XML_SPACE)), (XML_LANG, owner.get(name))):
            if attribute in source.attrib:
                target.set(attribute, value)
        holder.insert(holder.index(source) + 1, target)
        target.tail, source.tail = source.tail, holder.text  # indented like the source
        return target


def _mark(holder: Element, target: Element, mark: str) -> Element:
    """The target's segment with this mid. A target without segments gets those of the seg-source."""
    segmented = next(holder.iterchildren("{*}seg-source"))
    sources, present = marks_in(segmented), marks_in(target)
    if not present:
        target.text, target[:] = segmented.text, [deepcopy(node) for node in segmented]
        for segment in marks_in(target).values():
            segment.text, segment[:] = None, []
    elif mark not in present:
        added, order = deepcopy(sources[mark]), list(sources)
        if later := [present[other] for other in order[order.index(mark) :] if other in present]:
            later[0].addprevious(added)
        else:
            target[-1].tail = target[-1].tail or _text_before(sources[mark])
            target.append(added)
    return marks_in(target)[mark]


def _text_before(element: Element) -> str | None:
    previous = element.getprevious()
    return None if previous is None else previous.tail
