"""Messages in nested mappings and lists, as JSON and YAML hold them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from sinuhe.formats.catalogues.catalogue import (
    Catalogue,
    Message,
    Plural,
    comment_above,
    is_locked,
    line_note,
)
from sinuhe.formats.catalogues.plural_forms import Form
from sinuhe.formats.documents import locale_name, require_source
from sinuhe.formats.plurals import PluralRule, placeholders_in
from sinuhe.formats.stand_ins import Masked
from sinuhe.text.languages import base_language, closeness
from sinuhe.text.messages.patterns import CATEGORIES

_SUFFIX = re.compile(rf"(.+?)_(ordinal_)?({'|'.join(CATEGORIES)})")  # i18next's
_OLD_SUFFIX = re.compile(r"(.+)_(plural|[0-5])")  # before its version 21
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z\d]{2,4}){0,2}")


@dataclass(eq=False)
class Node:
    span: tuple[int, int]
    text: str | None = None  # if it is a string that may be translated
    quote: Callable[[str], str] = str  # writes a string in its place
    children: list["Node"] = field(default_factory=list)
    key: "Node | None" = None  # None in a list
    comma: str = ""  # between the children

    @property
    def name(self) -> str:
        return self.key.text or "" if self.key else ""


class TreeCatalogue(Catalogue):
    has_comments = False

    def _is_kept(self, node: Node, parent: Node, depth: int) -> bool:
        """Whether it is data about the messages."""
        return node.name == "round_mode" or (parent.name, node.name) == ("date", "order")  # Rails' keywords

    def _content(self, text: str) -> Masked:
        return Masked.of_text(text)

    def _below_language(self, root: Node) -> Node:
        """Rails puts everything under the code of its language."""
        from babel import localedata

        if len(root.children) != 1 or not (only := root.children[0]).children or not only.key:
            return root
        is_code = _LANGUAGE.fullmatch(only.name) and localedata.exists(base_language(only.name))
        if not is_code and closeness(only.name, self.source_language or "?") < 3:
            return root
        if self.target_language:
            require_source(self.original.name, only.name, self.source_language)
            self.original.replace(*only.key.span, only.key.quote(locale_name(self.target_language, "-")))
        return only

    def _entries(self, parent: Node, path: tuple[str, ...] = ()) -> Iterator[Message | Plural]:
        plurals = list(self._plurals(parent, path))
        yield from plurals
        taken = {form.message.span for plural in plurals for form in plural.forms}
        for index, node in enumerate(parent.children, 1):
            own = (*path, node.name if node.key else f"[{index}/{len(parent.children)}]")
            if self._is_kept(node, parent, len(path)) or is_locked(self._comment(node)):
                self.kept += 1
            elif node.text is None:
                yield from self._entries(node, own)
            elif node.span not in taken:
                yield self._message(".".join(own), node, node)

    def _comment(self, node: Node) -> str:
        if not self.has_comments:
            return ""
        text, end = self.original.text, node.span[1]
        remark = re.compile(r"[ \t]+#[^\n]*").match(text, end) if node.text is not None else None
        return comment_above(self.original, (node.key or node).span[0]) + (remark[0] if remark else "")

    def _message(self, key: str, node: Node, noted: Node) -> Message:
        content = self._content(node.text or "")
        note = line_note(self.original, noted.key.span[0]) if self.has_comments and noted.key else None
        return Message(key, content, node.span, partial(_write, content, node), note, self._comment(node))

    def _plurals(self, parent: Node, path: tuple[str, ...]) -> Iterator[Plural]:
        strings = {node.name: node for node in parent.children if node.key and node.text is not None}
        if len(strings) == len(parent.children) and set(strings) <= set(CATEGORIES):
            if self._are_forms(strings, "cardinal"):
                yield self._plural(".".join(path), parent, strings)
            return
        groups: dict[tuple[str, str], dict[str, Node]] = {}
        for name, node in strings.items():
            if found := _SUFFIX.fullmatch(name):
                groups.setdefault((found[1], "ordinal" if found[2] else "cardinal"), {})[found[3]] = node
            elif found := _OLD_SUFFIX.fullmatch(name):
                groups.setdefault((found[1], "old"), {})[found[2]] = node
        for (stem, kind), nodes in groups.items():
            key = ".".join((*path, stem + "_ordinal" * (kind == "ordinal")))
            if kind != "old" and self._are_forms(nodes, kind):
                yield self._plural(key, parent, nodes, kind)
            elif list(nodes) == ["plural"] and stem in strings and "{{count" in (nodes["plural"].text or ""):
                yield self._old_plural(key, parent, strings[stem], nodes["plural"])

    def _are_forms(self, nodes: dict[str, Node], kind: str) -> bool:
        """Not gender_other, nor step_one and step_two."""
        from sinuhe.text.messages.categories import numbers_by_category

        if "other" not in nodes:
            return False
        if any("count" in placeholder for placeholder in placeholders_in(nodes["other"].text or "")):
            return True
        categories = numbers_by_category(self.source_language, kind) if self.source_language else None
        return "one" in nodes and set(nodes) <= {"zero", *(categories or CATEGORIES)}

    def _plural(self, key: str, parent: Node, nodes: dict[str, Node], kind: str = "cardinal") -> Plural:
        forms = [self._form(key, parent, category, category, node) for category, node in nodes.items()]
        return Plural(key, forms, parent.comma, kind, needs_lines=not parent.comma)

    def _old_plural(self, key: str, parent: Node, one: Node, other: Node) -> Plural:
        """`key` and `key_plural` for a language with two forms, and `key_0`, `key_1`, ... for any other."""
        forms = [self._form(key, parent, "one", "", one), self._form(key, parent, "other", "_plural", other)]
        labels = {"": "one", "_plural": "other"}
        if (rule := PluralRule.of_language(self.target_language or "en")).size != 2:
            texts = one.text or "", other.text or ""
            labels = {f"_{n}": "one" if rule.takes_singular(n, *texts) else "other" for n in range(rule.size)}
        forms.sort(key=lambda form: form.span)
        return Plural(key, forms, parent.comma, needs_lines=not parent.comma, labels=labels)

    def _form(self, key: str, parent: Node, category: str, label: str, node: Node) -> Form:
        assert node.key
        start, end = node.key.span
        end -= self.original.text[end - 1] in "\"'"
        message = self._message(key, node, parent)
        return Form(category, message, (start, node.span[1]), (end - len(label), end))


def _write(content: Masked, node: Node, translation: str) -> str | None:
    text = content.restored(translation)
    return None if text is None else node.quote(text)
