"""Writing a translation as Markdown. Read back, it must show the text and markup that it was given."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import regex

from sinuhe.formats.prose.markdown_items import BLOCK_PARSER, EMPHASES, inline_tokens
from sinuhe.formats.prose.passages import SPACE, Item, Passage, partners, text_item
from sinuhe.formats.prose.source import written

_SYNTAX = re.compile(r"[\\`*\[\]|]|(?<![^\W_])_|_(?![^\W_])|<(?! )|~|\$(?![\s\d])|&(?=#?\w+;)|\{(?=[{%#.:])")
_BLOCK_START = re.compile(r"\A(?:\d{1,9}(?=[.)](?: |\Z))|(?=[#>]|[-+*:=](?: |\Z)|[-=:]{2}))")
_MAY_START_LINE = regex.compile(r"[*_]{0,3}[`\[(\"'\p{Pi}„]?\p{L}|\d++(?![.)])")
_JOINT = re.compile(r"[ \t]*(?:\r\n?|\n)[ \t>]*")
_DELIMITERS = ("*", "**", "_", "__", "~~")


class Place(NamedTuple):
    block: str  # the type of the token that opens it; empty for an image's description
    environment: dict[str, Any]
    width: int  # of its longest line
    is_shared: bool = False  # with other passages, whose bare signs could pair up with this one's
    may_touch_link: bool = False  # which a final ! would make an image


def write_markdown(place: Place, passage: Passage, items: list[Item]) -> list[Item] | None:
    """In the plainest way that reads back rightly. Emphasis that Markdown cannot delimit becomes HTML."""
    items = _tightened([_with_reference(item) for item in items if item.name != "softbreak" or item.text])
    for is_strict, emphasis in [(False, ""), (True, ""), (False, "*"), (False, "<"), (True, "<")]:
        attempt = list(_escaped(_with_emphasis(items, emphasis), passage, place, is_strict))
        if _reads_back(attempt, place):
            joints = [item.written for item in passage.source if item.name == "softbreak"]
            return _wrapped(attempt, joints[0], place.width) if joints and place.block else attempt
    return None


def _with_reference(item: Item) -> Item:
    """[text] becomes [translation][text]."""
    return item._replace(written=item.payload, payload=None) if isinstance(item.payload, str) else item


def _tightened(items: list[Item]) -> list[Item]:
    """With spaces outside the pairs, no empty emphasis, and neighbouring texts as one."""
    result: list[Item] = []
    for item in items:
        if item.kind == "text" and item.text.strip():
            pieces = [text_item(piece) for piece in item.text.partition(item.text.strip()) if piece]
        else:
            pieces = [item]
        for piece in pieces:
            place = len(result)
            if _is_space(piece):
                while place and result[place - 1].kind == "open":
                    place -= 1
            elif piece.kind == "close":
                while place and _is_space(result[place - 1]):
                    place -= 1
                if place and result[place - 1].kind == "open" and piece.written in _DELIMITERS:
                    del result[place - 1]
                    continue
            result.insert(place, piece)
    return [
        item
        for is_plain, group in groupby(result, lambda item: item.kind == "text" and item.written == item.text)
        for item in ([text_item("".join(each.text for each in group))] if is_plain else group)
    ]


def _is_space(item: Item) -> bool:
    return item.kind == "text" and item.text.isspace()


def _with_emphasis(items: list[Item], style: str) -> Iterator[Item]:
    pairs = partners(items)
    for position, item in enumerate(items):
        if position in pairs and item.written in _DELIMITERS and style == "*":
            item = item._replace(written=item.written.replace("_", "*"))
        elif position in pairs and item.written in _DELIMITERS and style == "<":
            item = item._replace(written=f"<{'/' * (item.kind == 'close')}{item.name}>")
        yield item


def _escaped(items: Iterator[Item], passage: Passage, place: Place, is_strict: bool) -> Iterator[Item]:
    """Unless strict, a sign is spelt as the source spelt it, which suits the author's dialect."""
    texts = [item for item in passage.source if item.kind == "text" and item.text.strip(SPACE)]
    spellings = {item.text: item.written for item in texts if len(item.text) == 1 and not item.text.isalnum()}
    bare = {sign for item in texts if item.written == item.text for sign in item.text}
    spellings = {sign: spelt for sign, spelt in spellings.items() if sign not in bare}
    if place.is_shared:
        bare -= set("\\`*_[]<~")
    own = "".join(map(re.escape, spellings))
    pattern = re.compile(f"{_SYNTAX.pattern}|[{own}]") if own else _SYNTAX

    def spelt(match: re.Match[str]) -> str:
        return match[0] if match[0] in bare and not is_strict else spellings.get(match[0], "\\" + match[0])

    previous = None
    for item in items:
        if item.kind == "text" and item.text.strip(SPACE):
            text = pattern.sub(spelt, item.text)
            if place.block == "paragraph_open" and (not previous or _JOINT.search(previous.written)):
                text = _BLOCK_START.sub(r"\g<0>\\", text)
            if place.may_touch_link and not is_strict:
                text = re.sub(r"!\Z", r"\\!", text)
            if is_strict:  # what would join its neighbour: an image's !, a link's address, a heading's end
                text = re.sub(r"(?<!\\)[!#](?= *\Z)|\A[(:]", r"\\\g<0>", text)
            item = item._replace(written=text)
        yield (previous := item)


def _reads_back(items: list[Item], place: Place) -> bool:
    source = _plain(items).strip(" \n")
    if place.block == "paragraph_open":
        tokens = BLOCK_PARSER.parse(source)
        if [token.type for token in tokens[::2]] != ["paragraph_open", "paragraph_close"]:
            return False
    elif (place.block == "heading_open" and re.search(r"(?:\A| )#+\Z", source)) or (
        not place.block and inline_tokens(f"![{source}]()", place.environment)[0].content != f"![{source}]()"
    ):
        return False
    expected = "".join(_shown(item, place) for item in items)
    return _shown(Item("single", source), place).split() == expected.split()


def _plain(items: list[Item]) -> str:
    return _JOINT.sub("\n", written(items))


def _shown(item: Item, place: Place) -> str:
    """Text as itself, and markup between NULs, which no text has."""
    if item.kind == "text":
        return item.text
    if item.written in _DELIMITERS and item.name:
        return f"\0<{'/' * (item.kind == 'close')}{item.name}>\0"
    if item.name == "link":
        return f"\0{_plain([item])}\0"
    shown = []
    for token in inline_tokens(_plain([item]), place.environment):
        if token.type in ("text", "text_special", "softbreak", "hardbreak"):
            shown.append(token.content if token.type.startswith("text") else " ")
        elif token.tag in EMPHASES:
            shown.append(f"\0<{'/' * (token.nesting < 0)}{EMPHASES[token.tag]}>\0")
        else:
            shown.append("\0[\0" if token.type == "link_open" else f"\0{token.content}\0")
    return "".join(shown)


def _wrapped(items: list[Item], joint: str, width: int) -> list[Item]:
    """At the source's width, and never before a word that could begin another block."""
    words: list[list[Item]] = [[]]
    for item in items:
        if item.kind != "text" or (not item.text.strip(SPACE) and item.written != " "):
            words[-1].append(item)
            continue
        first, *others = item.written.split(" ")
        words[-1].append(text_item(first))
        words += [[text_item(other)] for other in others]
    result, column = list(words[0]), len(written(words[0]))
    for previous, word in pairwise(words):
        text, is_after_word = written(word), written(previous)[-1:] not in ("", "\\")
        if (
            column + 1 + len(text.partition("\n")[0]) > width
            and _MAY_START_LINE.match(text)
            and is_after_word
        ):
            result.append(text_item(joint))
            column = len(text)
        else:
            result.append(text_item(" "))
            column += 1 + len(text)
        column = len(text.rpartition("\n")[2]) if "\n" in text else column
        result += word
    return result
