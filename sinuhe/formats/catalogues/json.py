"""JSON catalogues: nested, i18next's, Flutter's ARB, FormatJS's and those of browser extensions."""

import json
import re
from collections.abc import Iterator
from functools import partial

from sinuhe.formats.catalogues.catalogue import Message, Plural
from sinuhe.formats.catalogues.escapes import with_pairs_joined
from sinuhe.formats.catalogues.tree import Node, TreeCatalogue
from sinuhe.formats.documents import locale_name, require_source
from sinuhe.formats.stand_ins import Masked

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*[\s\S]*?\*/")  # browsers allow them
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}]|[^\s,:\[\]{{}}]+")
_ABOUT = re.compile(r"@.*|\$schema|\$comment|_comments?|//|_.+\.comment")
_EXTENSION_FIELDS = {"message", "description", "placeholders"}
_EXTENSION_PLACEHOLDER = r"\$[\w@]+\$|\$+\d?"
_MOST_DEPTH = 100


class JsonCatalogue(TreeCatalogue):
    def _parse(self) -> Iterator[Message | Plural]:
        root = self._tree()
        self._is_extension = _is_extension(root, self.original.name)
        fields = {node.name: node for node in root.children}
        self._not_text = {
            name[1:]
            for name, node in fields.items()
            if name.startswith("@") and any(it.name == "type" and it.text != "text" for it in node.children)
        }
        if (locale := fields.get("@@locale")) and self.target_language:
            require_source(self.original.name, locale.text or "", self.source_language)
            self.original.replace(*locale.span, locale.quote(locale_name(self.target_language)))
        return self._entries(root if self._is_extension else self._below_language(root))

    def _is_kept(self, node: Node, parent: Node, depth: int) -> bool:
        if self._is_extension:
            return depth > 0 and node.name != "message"
        if depth == 0 and node.name in self._not_text:
            return True
        # FormatJS describes a message in a few fields beside it.
        if len(parent.children) < 10 and any(it.name == "defaultMessage" for it in parent.children):
            return node.name != "defaultMessage"
        return bool(_ABOUT.fullmatch(node.name)) or super()._is_kept(node, parent, depth)

    def _content(self, text: str) -> Masked:
        return Masked.of_text(text, *[_EXTENSION_PLACEHOLDER] * self._is_extension)

    def _tree(self) -> Node:
        text = _COMMENT.sub(lambda it: it[1] or " " * len(it[0]), self.original.text)
        # A file that escapes all its accents goes on doing so.
        quote = partial(json.dumps, ensure_ascii=text.isascii() and bool(re.search(r"\\u(?!00[0-7])", text)))
        try:
            json.loads(text, parse_int=str)
        except json.JSONDecodeError as error:
            raise self.original.error(error.pos, f"not valid JSON ({error.msg}). Mend it.") from None
        except RecursionError:
            pass  # refused below, with the line
        unclosed, key = [Node((0, 0))], None
        for token in _TOKEN.finditer(text):
            if token[0] in ("]", "}"):
                unclosed.pop()
                continue
            string = with_pairs_joined(json.loads(token[0])) if token[0][0] == '"' else None
            node = Node(token.span(), string, quote, key=key, comma=",")
            if key is None and len(unclosed) > 1 and text[unclosed[-1].span[0]] == "{":
                key = node
                continue
            unclosed[-1].children.append(node)
            key = None
            if token[0] in ("[", "{"):
                unclosed.append(node)
                if len(unclosed) > _MOST_DEPTH:
                    raise self.original.error(token.start(), f"nested over {_MOST_DEPTH} deep. Flatten it.")
        return unclosed[0].children[0]


def _is_extension(root: Node, name: str) -> bool:
    fields = [{child.name for child in node.children} for node in root.children]
    if not fields or not all("message" in names for names in fields):
        return False
    return name.endswith("messages.json") or all(names <= _EXTENSION_FIELDS for names in fields)
