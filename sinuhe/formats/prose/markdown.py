"""Markdown: CommonMark with GitHub's tables, and the commonest additions of site generators.

markdown-it finds the blocks. Their text is replaced where it stands, so all else stays as it was written.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from markdown_it.token import Token

from sinuhe.formats.prose.html_items import HtmlReader, Languages, write_html
from sinuhe.formats.prose.markdown_items import BLOCK_PARSER, InlineReader, with_joints
from sinuhe.formats.prose.markdown_writing import Place, write_markdown
from sinuhe.formats.prose.passages import Part, cut, text_item
from sinuhe.formats.prose.source import gaps_of, lines_of, read_text, written
from sinuhe.storage.lines import TextFile

_FRONT_MATTER = re.compile(r"---[ \t]*\n(?!\n)(?:.*\n)*?(?:---|\.\.\.)[ \t]*\n|\+\+\+\n(?:.*\n)*?\+\+\+\n")
# Additions to CommonMark, each with what the parser sees in its place: the block that nests in the same way.
_DISGUISES = [
    (re.compile(rf"^([ \t>]*){pattern}"), rf"\1{disguise}")
    for pattern, disguise in [
        (r"\[\^[^\s\]]+\]:[ \t]*", "-   "),  # a footnote
        (r":[ \t]+", "- "),  # a definition
        (r"(?:!!!|\?\?\?\+?|===) +[\w\"].*", "-   #"),  # an admonition or a tab, in MkDocs
        (r"(?::::.*|\[!\w+\][+-]?|\[TOC\]|\{%[^%]*%\}|\{\{[<%][^}]*\}\}|\{:[^}]*\})[ \t]*$", "#"),
    ]
]
_LINK_AT_END = re.compile(r"[^\s\w!*(]\[(?!\^)")
_Edit = tuple[int, int, list[Part]]


class MarkdownDocument:
    def __init__(self, file: TextFile, source_language: str, target_language: str) -> None:
        mark, self._text = read_text(file)
        self._lines, endings = lines_of(self._text)
        self._starts = [0, *accumulate(len(a) + len(b) for a, b in zip(self._lines, endings, strict=True))]
        self._html = HtmlReader(Languages(source_language, target_language))
        self._environment: dict[str, Any] = {}  # the parser's, which holds the link references
        self._parts: list[Part] = [text_item(mark)]
        done = 0
        for start, end, parts in self._edits(BLOCK_PARSER.parse(self._disguised(), self._environment)):
            self._parts += [text_item(self._text[done:start]), *parts]
            done = end
        self._parts.append(text_item(self._text[done:]))
        self.gaps, self.kept = list(gaps_of(self._parts)), self._html.kept

    def render(self) -> str:
        return written(self._parts)

    def _disguised(self) -> str:
        lines = list(self._lines)
        if front_matter := _FRONT_MATTER.match("\n".join([*lines, ""])):
            count = front_matter[0].count("\n")
            lines[:count] = [""] * count
        for pattern, disguise in _DISGUISES:
            lines = [pattern.sub(disguise, line) for line in lines]
        return "\n".join(lines)

    def _edits(self, tokens: list[Token]) -> Iterator[_Edit]:
        done = 0
        for opening, token in pairwise([Token("", "", 0), *tokens]):
            if token.type not in ("inline", "html_block") or not token.map:
                continue
            is_cell = opening.type in ("th_open", "td_open")
            content = token.content.replace("|", "\\|") if is_cell else token.content
            spans = self._spans(content, range(*token.map), done if is_cell else None)
            if spans:
                done = spans[-1][1]
                is_html = token.type == "html_block"
                yield spans[0][0], done, self._html_block(spans) if is_html else self._inline(spans, opening)

    def _spans(self, content: str, rows: range, after: int | None) -> list[tuple[int, int]]:
        """Where each line of a block's content is, without the marks of the lists and quotes round it."""
        spans = []
        for row, line in zip(rows, content.split("\n"), strict=False):
            if not (line := line.strip(" \t")):
                continue
            first, last = self._starts[row], self._starts[row] + len(self._lines[row])
            if after is None:
                start = self._text.rfind(line, first, last)
            else:
                start = self._text.find(line, max(first, after), last)
            if start >= 0:  # or else it is a disguise
                spans.append((start, start + len(line)))
        return spans

    def _inline(self, spans: list[tuple[int, int]], opening: Token) -> list[Part]:
        source, joints = self._lines_at(spans)
        block = "paragraph_open" if opening.markup in ("-", "=") else opening.type  # an underlined heading
        place = Place(block, self._environment, max(end - start for start, end in spans))
        reader = InlineReader(
            self._environment, self._html, partial(write_markdown, place._replace(block=""))
        )
        items = reader.items(source, joints)
        self._html.end_paragraph()
        if len(cut(items)) > 1:
            place = place._replace(is_shared=True, may_touch_link=bool(_LINK_AT_END.search(source)))
        return cut(items, partial(write_markdown, place))

    def _html_block(self, spans: list[tuple[int, int]]) -> list[Part]:
        source, joints = self._lines_at(spans)
        items = self._html.items(source)
        # What makes this a block of HTML must stay in front, and alone on its line if it was.
        if items[0].kind != "open" or (items[1:] and items[1].written.startswith("\n")):
            items[0] = items[0]._replace(kind="block")
        return cut(with_joints(items, iter(joints)), write_html)

    def _lines_at(self, spans: list[tuple[int, int]]) -> tuple[str, list[str]]:
        """The lines as one text, and the joints: what stands in the file between each line and the next."""
        joints = [self._text[end:start] for (_, end), (start, _) in pairwise(spans)]
        return "\n".join(self._text[start:end] for start, end in spans), joints
