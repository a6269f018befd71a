"""Markdown's inline syntax as items, each exactly as it was written."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from sinuhe.formats.prose.html_items import TEMPLATE, HtmlReader
from sinuhe.formats.prose.passages import Item, Part, Passage, Writer, cut, partners, text_item
from sinuhe.formats.prose.sentences import ends_sentence, joint, starts_in_lower_case
from sinuhe.formats.prose.source import markup

_Rule = Callable[[StateInline, bool], bool]
_ADDITION = re.compile(
    "|".join(
        [
            TEMPLATE,
            r"\[\^[^\s\]]{1,100}\]",  # a footnote
            r"\[\[[^\[\]\n]{1,200}\]\](?![(\[])",  # a wiki's link
            r"\$\$[^$]{1,5000}\$\$|\$(?=[^\s\d])[^$\n]{1,500}(?<=[^\s\\])\$(?!\w)",  # mathematics
            r"(?<!\w):[a-z][a-z\d_+-]{0,40}:(?![\w`])",  # an emoji
            r"\{(?::|[#.][\w-])[^{}\n]{0,200}\}",  # attributes
        ]
    )
)
_EDGE = re.compile(
    r"\A(?:\[[ xX]\]|\[!\w+\][+-]?) +(?=\S)| +\{[:#.][^{}\n]{1,200}\}\Z"
)  # a task's box; an id
_ADDRESS = re.compile(r"((?:\b[a-z]{2,10}://|\bwww\.)[^\s<>]*[^\s<>?!.,:;*_~'\")\]“”«»])")
_TITLE = re.compile(r"""\s(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\s*\)\Z""")
_SHORT_ENDINGS = ("]", "][]")
EMPHASES = {"em": "em", "strong": "strong", "s": "del"}  # of tokens, in HTML


def _addition(state: StateInline, silent: bool) -> bool:
    match = _ADDITION.match(state.src, state.pos, state.posMax)
    if match:
        state.pos = match.end()
    return bool(match)


def _as_written(rule: _Rule, kind: str) -> _Rule:
    """The rule, giving one token that holds its source."""

    def read(state: StateInline, silent: bool) -> bool:
        start = state.pos
        if not rule(state, True):
            return False
        if not silent:
            token = state.push(kind, "", 0)
            token.content = state.src[start : state.pos]
            if kind == "image":
                token.meta["end"] = state.md.helpers.parseLinkLabel(state, start + 1) - start
        return True

    return read


def _link(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if not rules_inline.link(state, silent):
        return False
    if not silent:
        end, closing = state.md.helpers.parseLinkLabel(state, start, True), state.tokens[-1]
        closing.content, closing.info = state.src[end : state.pos], state.src[start + 1 : end]
    return True


BLOCK_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "text_join"])
_PARSER = MarkdownIt("commonmark").enable("strikethrough")
_PARSER.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is rendered here
BLOCK_PARSER.validateLink = _PARSER.validateLink  # type: ignore[method-assign]
_PARSER.inline.ruler.at("backticks", _as_written(rules_inline.backtick, "kept"))
_PARSER.inline.ruler.at("autolink", _as_written(rules_inline.autolink, "kept"))
_PARSER.inline.ruler.at("image", _as_written(rules_inline.image, "image"))
_PARSER.inline.ruler.at("link", _link)
_PARSER.inline.ruler.after("link", "addition", _as_written(_addition, "kept"))


def inline_tokens(source: str, environment: dict[str, Any]) -> list[Token]:
    return _PARSER.inline.parse(source, _PARSER, environment, [])


def with_joints(items: Iterable[Item], joints: Iterator[str]) -> Iterator[Item]:
    """With each line's end as the file has it. A text's are items of their own, as they may hold a >."""
    for item in items:
        if "\n" not in item.written:
            yield item
        elif isinstance(item.payload, list):
            yield markup(item, [_part_with_joints(part, joints) for part in item.payload])
        elif item.kind == "text":
            texts = item.text.split("\n", item.written.count("\n"))
            for number, (line, text) in enumerate(zip(item.written.split("\n"), texts, strict=True)):
                yield from [Item("text", next(joints), " ")] if number else []
                yield item._replace(written=line, text=text)
        else:
            yield item._replace(written=re.sub("\n", lambda _: next(joints), item.written))


def _part_with_joints(part: Part, joints: Iterator[str]) -> Part:
    if isinstance(part, Passage):
        return part.of_items(list(with_joints(part.source, joints)))
    return markup(Item("block"), list(with_joints([part], joints)))


class InlineReader:
    """`write_label` is the writer of images' descriptions."""

    def __init__(self, environment: dict[str, Any], html: HtmlReader, write_label: Writer) -> None:
        self._environment, self._html, self._write_label = environment, html, write_label

    def items(self, source: str, joints: list[str]) -> list[Item]:
        items, done = [], 0
        for edge in _EDGE.finditer(source):
            if edge.start() or not self._is_link(edge[0]):
                items += [*self._read(source[done : edge.start()]), Item("block", edge[0])]
                done = edge.end()
        items += self._read(source[done:])
        return _with_line_ends(list(with_joints(items, iter(joints))))

    def _is_link(self, source: str) -> bool:
        return inline_tokens(source, self._environment)[0].type == "link_open"

    def _read(self, source: str) -> list[Item]:
        items: list[Item] = []
        kept: list[Part] = []  # an element of HTML that is not to be translated
        for token in inline_tokens(source, self._environment):
            was_keeping = self._html.is_keeping
            if token.type == "html_inline":
                new = self._html.items(token.content)
            else:
                new = [self._item(token, was_keeping)]
            if was_keeping or self._html.is_keeping:
                kept += new
            else:
                items += new
            if kept and not self._html.is_keeping:
                items.append(markup(Item("single"), kept))
                kept = []
        return _with_addresses([*items, markup(Item("single"), kept)] if kept else items)

    def _item(self, token: Token, is_kept: bool) -> Item:
        name, content = token.type.rpartition("_")[0], token.content
        if token.type in ("text", "text_special"):
            return Item("text", token.markup or content, content) if token.info else text_item(content)
        if token.type in ("softbreak", "hardbreak"):
            return Item("break", "\n" if token.type == "softbreak" else "\\\n", name=token.type)
        if name in EMPHASES:
            return Item("open" if token.nesting > 0 else "close", token.markup, name=EMPHASES[name])
        if token.type == "link_open":
            return Item("open", "[", name="link")
        if token.type == "link_close":
            ending = Item("close", content, name="link")
            if content in _SHORT_ENDINGS:  # with how it must read once the text is no longer the reference
                return ending._replace(payload=_reference(token.info))
            return ending if is_kept else markup(ending, list(_with_title(content)))
        if token.type == "image" and not is_kept:
            label, rest = content[2 : token.meta["end"]], content[token.meta["end"] :]
            if rest not in _SHORT_ENDINGS:  # or else the description is the reference
                described = cut(_joined(self._read(label)), self._write_label)
                return markup(Item("single"), [text_item("!["), *described, *_with_title(rest)])
        return Item("single", content)


def _reference(label: str) -> str:
    return f"][{' '.join(label.split())}]"


def _with_title(written: str) -> Iterator[Part]:
    """What follows a link's text."""
    title = _TITLE.search(written)
    if title and title.lastindex and "\n" not in written:
        start, end = title.span(title.lastindex)
        yield text_item(written[:start])
        yield from cut([Item("text", written[start:end], unescapeAll(written[start:end]))], _write_title)
        yield text_item(written[end:])
    else:
        yield Item("block", written)


def _write_title(_: Passage, items: list[Item]) -> list[Item]:
    return [
        item._replace(written=re.sub(r"""["'\\|]|&(?=#?\w+;)""", r"\\\g<0>", item.text)) for item in items
    ]


def _joined(items: list[Item]) -> list[Item]:
    return [Item("text", "\n", "\n") if item.name == "softbreak" else item for item in items]


def _with_addresses(items: list[Item]) -> list[Item]:
    """A bare address is markup, so that it is never escaped."""
    result = []
    for is_plain, group in groupby(items, lambda item: item.kind == "text" and item.written == item.text):
        if is_plain:
            pieces = _ADDRESS.split("".join(item.text for item in group))
            result += [
                Item("single", each) if n % 2 else text_item(each) for n, each in enumerate(pieces) if each
            ]
        else:
            result += group
    return result


def _with_line_ends(items: list[Item]) -> list[Item]:
    """A soft break is a space, unless each sentence has a line of its own. Nothing cuts a pair in two."""
    lines, ends = [""], []
    for position, item in enumerate(items):
        if item.name == "softbreak" and item.written.startswith("  "):
            items[position] = item._replace(name="hardbreak")
        elif item.name == "softbreak":
            lines.append("")
            ends.append(position)
        else:
            lines[-1] += "X" if item.kind == "single" else item.text
    neighbours = list(zip(ends, lines, lines[1:], strict=False))
    is_by_sentence = all(ends_sentence(a) and not starts_in_lower_case(b) for _, a, b in neighbours)
    pairs, depth, depths = partners(items), 0, []
    for position, item in enumerate(items):
        depth += 0 if position not in pairs else 1 if item.kind == "open" else -1
        depths.append(depth)
        if item.kind in ("break", "block") and depth:
            items[position] = item._replace(kind="single")
    for position, line, following in neighbours:
        is_kept = is_by_sentence and not depths[position]
        space = Item("text", items[position].written, joint(line, following), "softbreak")
        items[position] = space._replace(kind="block", text="") if is_kept else space
    return items
