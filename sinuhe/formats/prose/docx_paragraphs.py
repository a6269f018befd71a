"""From a Word paragraph's runs to passages with pairs, and back.

Word cuts text into runs for many reasons. Only a change of format matters: the commonest format is the
paragraph's own, and each stretch in another is a pair.
"""

from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from itertools import groupby

import regex
from lxml import etree

from sinuhe.formats.prose.docx_items import CHARACTERS, NOT_IN_XML, PROPERTIES, Container, Node, sibling_name
from sinuhe.formats.prose.passages import Item, Passage, cut, has_word, items_of, partners, text_item
from sinuhe.formats.prose.sentences import UNSPACED
from sinuhe.formats.xml import XML_SPACE, Element, local_name
from sinuhe.text.languages import closeness

_LETTERS = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{M}}\u00ad])+"
_WORD = regex.compile(rf"{_LETTERS}(?:['’]{_LETTERS})*|\d+(?:[.,]\d+)*")
_SPECIAL = regex.compile(f"([{''.join(CHARACTERS.values())}])")
_NAMES = {character: name for name, character in CHARACTERS.items()}
_UNSEEN = ("lang", "noProof", "webHidden")
_FORMAT = "format"  # the name of a pair that stands for one


class Paragraph:
    def __init__(self, element: Element, items: list[Item]) -> None:
        self._element, self._is_changed = element, False
        self.parts = []
        if has_word(items):
            items = _with_whole_words(_with_ranges_settled(items))
            self._run = _commonest_run(items)
            self.parts = cut(_with_formats_paired(items, _format_of(self._run)))

    def write(self, source_language: str, target_language: str) -> bool:
        """Whether it has changed. A paragraph without a translation is not touched."""
        self._is_changed |= any(
            part.items is not part.source for part in self.parts if isinstance(part, Passage)
        )
        if not self._is_changed:
            return False
        parents, runs = [_emptied(self._element)], [self._run]
        for item in _merged(items_of(self.parts)):
            if item.kind == "text":
                _set_language(_add_text(parents[-1], runs[-1], item.text), source_language, target_language)
            elif item.name == _FORMAT:
                runs = [*runs, item.payload] if item.kind == "open" else runs[:-1]
            elif not isinstance(item.payload, Container):
                _add_nodes(parents[-1], item.payload)
            elif item.kind == "open":
                parents[-1].append(item.payload.element)
                parents.append(_emptied(item.payload.content))
            else:
                parents.pop()
        return True


def _with_ranges_settled(items: list[Item]) -> list[Item]:
    """A bookmark or a comment's range that cannot be a pair round words grows to the paragraph's ends."""
    places = {(item.name, item.kind): at for at, item in enumerate(items) if item.name.startswith("range")}
    fronts, backs, accepted = list[int](), list[int](), list[tuple[int, int]]()
    for name in dict.fromkeys(name for name, _ in places):
        start, end = places.get((name, "open")), places.get((name, "close"))
        if start is not None and end is not None and _can_pair(items, start, end, accepted):
            accepted.append((start, end))
        elif start is not None and end is not None and not any(item.text for item in items[start:end]):
            items[start], items[end] = (items[at]._replace(kind="silent") for at in (start, end))
            if end > start + 1:
                fronts, backs = [*fronts, start], [*backs, end]
        else:
            fronts += [] if start is None else [start]
            backs += [] if end is None else [end]
    moved = {*fronts, *backs}
    front, back = ([items[at]._replace(kind="block") for at in sorted(each)] for each in (fronts, backs))
    return [*front, *(item for at, item in enumerate(items) if at not in moved), *back]


def _can_pair(items: list[Item], start: int, end: int, others: list[tuple[int, int]]) -> bool:
    inside = [item for item in items[start + 1 : end] if not item.name.startswith("range")]
    return (
        any(item.text for item in inside)
        and len(partners(inside)) == sum(item.kind in ("open", "close") for item in inside)
        and all((start < first < end) == (start < last < end) for first, last in others)
    )


def _with_whole_words(items: list[Item]) -> list[Item]:
    """A word that is cut by a format or a revision goes whole to its deepest piece, or else its longest."""
    owners, depths, depth, text = list[int](), [], 0, []
    for position, item in enumerate(items):
        depth += (item.kind == "open") - (item.kind == "close")
        depths.append(depth)
        is_raised = item.kind == "text" and item.payload.find("{*}rPr/{*}vertAlign") is not None
        shown = item.text if item.kind in ("text", "open", "close", "silent") else "\0"
        text.append("\0" * len(shown) if is_raised else shown)
        owners += [position] * len(shown)
    for word in _WORD.finditer("".join(text)):
        lengths = Counter(owners[word.start() : word.end()])
        if len(lengths) > 1:
            owner = max(lengths, key=lambda at: (depths[at], lengths[at]))
            owners[word.start() : word.end()] = [owner] * len(word[0])
    characters = "".join(item.text or shown for item, shown in zip(items, text, strict=True))
    texts = {
        at: "".join(c for _, c in group)
        for at, group in groupby(zip(owners, characters, strict=True), lambda p: p[0])
    }
    return [
        item._replace(written=texts[at], text=texts[at]) if item.kind == "text" else item
        for at, item in enumerate(items)
        if item.kind != "text" or at in texts
    ]


def _format_of(run: Element) -> str:
    """Equal for runs that look the same."""
    described = []
    for each in run.iterfind("{*}rPr//*"):
        attributes = sorted((name, value) for name, value in each.items() if not str(name).endswith("}hint"))
        if local_name(each) not in _UNSEEN and (attributes or local_name(each) != "rFonts"):
            described.append((each.tag, attributes))
    return repr(described)


def _commonest_run(items: list[Item]) -> Element:
    lengths, runs = Counter[str](), dict[str, Element]()
    for item in items:
        if item.kind == "text":
            lengths[key := _format_of(item.payload)] += len(item.text)
            runs.setdefault(key, item.payload)
    return runs[lengths.most_common(1)[0][0]]


def _with_formats_paired(items: list[Item], usual: str) -> Iterator[Item]:
    keys = [_format_of(item.payload) if item.kind == "text" else usual for item in items]
    for at in range(1, len(items) - 1):
        if items[at].text == " ":  # its own format cannot be seen
            keys[at] = keys[at - 1] if keys[at - 1] == keys[at + 1] else usual
    for key, group in groupby(zip(keys, items, strict=True), lambda pair: pair[0]):
        stretch = list(_merged(item for _, item in group))
        if key == usual:
            yield from stretch
            continue
        [item] = stretch
        # The spaces round words go outside the pair, unless they are all there is, as in a form's blank.
        before, words, after = item.text.partition(item.text.strip(" ") or item.text)
        pair = Item("open", name=_FORMAT, payload=item.payload), text_item(words), Item("close", name=_FORMAT)
        yield from (each for each in (text_item(before), *pair, text_item(after)) if each.name or each.text)


def _merged(items: Iterator[Item]) -> Iterator[Item]:
    """Neighbouring texts as one, and so neighbouring pieces of code."""
    for key, group in groupby(items, lambda item: "text" if item.kind == "text" else item.name == "kept"):
        if not key:
            yield from group
            continue
        stretch = list(group)
        if key == "text":
            text = "".join(item.text for item in stretch)
            yield stretch[0]._replace(written=text, text=text)
        else:
            yield stretch[0]._replace(payload=[node for item in stretch for node in item.payload])


def _emptied(parent: Element) -> Element:
    parent[:] = [child for child in parent if local_name(child) in PROPERTIES]
    return parent


def _add_run(parent: Element, model: Element) -> Element:
    run = etree.SubElement(parent, model.tag, model.attrib)
    run.extend(deepcopy(properties) for properties in model.iterfind("{*}rPr"))
    return run


def _add_text(parent: Element, model: Element, text: str) -> Element:
    run = _add_run(parent, model)
    for piece in filter(None, _SPECIAL.split(NOT_IN_XML.sub("", text))):
        element = etree.SubElement(run, sibling_name(run, _NAMES.get(piece, "t")))
        if piece not in _NAMES:
            element.text = piece
            element.set(XML_SPACE, "preserve")
    return run


def _add_nodes(parent: Element, nodes: list[Node]) -> None:
    for run, group in groupby(nodes, lambda node: node.run):
        (parent if run is None else _add_run(parent, run)).extend(node.element for node in group)


def _set_language(run: Element, source_language: str, target_language: str) -> None:
    """For the spelling checker."""
    for language in run.iterfind("{*}rPr/{*}lang"):
        if closeness(language.get(name := sibling_name(run, "val"), ""), source_language):
            language.set(name, target_language.replace("_", "-"))
