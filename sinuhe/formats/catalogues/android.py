"""Android's string resources."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from sinuhe.formats.catalogues.catalogue import Message, Plural, is_locked
from sinuhe.formats.catalogues.escapes import unescaped, utf16_escape
from sinuhe.formats.catalogues.plural_forms import Form
from sinuhe.formats.catalogues.xml_catalogue import XmlCatalogue
from sinuhe.formats.documents import locale_name
from sinuhe.formats.stand_ins import Markup, Masked
from sinuhe.formats.xml import Element, local_name
from sinuhe.formats.xml_original import character_of
from sinuhe.text.messages.patterns import CATEGORIES

_REFERENCE = re.compile(r"\s*(?:@(?:null|empty|[*+]?[\w.:]+/\S+)|\?[\w.:/]+)\s*")
_SYNTAX = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\.|"|[ \t\n]+', re.DOTALL)
_TAG_WITH_BARE_QUOTES = re.compile(r'(?:<|&lt;)\w+(?: [\w-]+="[^"\\<>]*")+')
_ESCAPES = {"\\": r"\\", "'": r"\'", '"': r"\"", "\n": r"\n", "\t": r"\t"}
_SPACE = " \t\n"


class AndroidCatalogue(XmlCatalogue):
    kind, root, format_language = "an Android resource file", "resources", "java-printf"

    def _parse(self) -> Iterator[Message | Plural]:
        root = self.original.root
        if self.original.attribute_span(root, "tools:locale") and self.target_language:
            self.original.set_attribute(root, "tools:locale", locale_name(self.target_language, "-"))
        is_off = _opts_out(root) or re.search(r"(^|[/\\])donottranslate[^/\\]*$", self.original.name)
        for element in root:
            kind = element.get("type") if local_name(element) == "item" else local_name(element)
            if kind not in ("string", "string-array", "array", "plurals"):
                continue
            key = "/".join(filter(None, (element.get("name"), element.get("product"))))
            comment, items = self.original.comment_above(element), element.findall("item")
            if is_off or _opts_out(element) or is_locked(comment):
                self.kept += len(items) or 1
            elif kind == "plurals":
                if forms := list(self._forms(key, element, comment)):
                    yield Plural(key, forms, has_exact_zero=False)
            else:
                # An array of another length is not its translation, item for item.
                keyed = {f"{key}[{n}/{len(items)}]": item for n, item in enumerate(items, 1)}
                for name, item in ({key: element} if kind == "string" else keyed).items():
                    yield self._message(name, item, item, comment)

    def _forms(self, key: str, plurals: Element, comment: str) -> Iterator[Form]:
        for item in plurals.iterfind("item"):
            span, label = self.original.spans[item], self.original.attribute_span(item, "quantity")
            if label is None or item.get("quantity") not in CATEGORIES:
                raise self.original.error(span.start, f"give the item a quantity: {', '.join(CATEGORIES)}.")
            message = self._message(key, item, plurals, comment)
            yield Form(item.get("quantity"), message, (span.start, span.end), label)

    def _message(self, key: str, element: Element, noted: Element, comment: str) -> Message:
        start, end = self.original.spans[element][1:3]
        written = self.original.text[start:end]
        is_kept = _opts_out(element) or _REFERENCE.fullmatch(written)
        content = Masked([] if is_kept else _decoded(list(self._pieces(element))))
        write = partial(_write, content, self._escape(element), written)
        return Message(key, content, (start, end), write, partial(self.original.add_comment, noted), comment)

    def _pieces(self, element: Element) -> Iterator[str | Markup]:
        text, spans = self.original.text, self.original.spans
        done = spans[element].content
        for child in filter(local_name, element):
            span = spans[child]
            yield from self._text(done, span.start)
            if local_name(child) == "g" or span.content == span.end:  # xliff:g marks what is not translated
                yield Markup(text[span.start : span.end], name="".join(child.itertext()))
            else:
                yield Markup(text[span.start : span.content], "open")
                yield from self._pieces(child)
                yield Markup(text[span.content_end : span.end], "close")
            done = span.end
        yield from self._text(done, spans[element].content_end)

    def _text(self, start: int, end: int) -> Iterator[str | Markup]:
        run = ""
        for token in self.original.tokens(start, end):
            if token.lastgroup in ("text", "cdata"):
                run += token[token.lastgroup]
            elif token.lastgroup == "reference" and (character := character_of(token[0])):
                run += character
            else:
                yield from (run, Markup(token[0]))
                run = ""
        yield run


def _opts_out(element: Element) -> bool:
    return "false" in (element.get("translatable"), element.get("translate"))


def _decoded(pieces: list[str | Markup]) -> Iterator[str | Markup]:
    """Outside quotes, white space collapses. The pieces start and end with text."""
    is_quoted = False

    def decode(token: re.Match[str], is_first: bool, is_last: bool) -> str:
        nonlocal is_quoted
        if token[0] == '"':
            is_quoted = not is_quoted
            return ""
        if token[0][0] == "\\":
            return unescaped(token[0], "nt")
        is_outer = (is_first and token.start() == 0) or (is_last and token.end() == len(token.string))
        return token[0] if is_quoted else "" if is_outer else " "

    for at, piece in enumerate(pieces):
        if isinstance(piece, str):
            piece = _SYNTAX.sub(partial(decode, is_first=at == 0, is_last=at == len(pieces) - 1), piece)
        yield piece


def _write(content: Masked, for_xml: Callable[[str], str], source: str, translation: str) -> str | None:
    """With the source's quotes and the white space round them."""
    core = source.strip(_SPACE)
    quote = '"' * bool(re.fullmatch(r'"(?:[^"\\<]|\\.)*"', core, re.DOTALL))

    def escape(text: str) -> str:
        text = "".join(_ESCAPES.get(it) or (it if it.isprintable() else utf16_escape(it)) for it in text)
        if not quote:
            text = re.sub(r"(?<= ) ", r"\\u0020", re.sub(r"\A[@?]", r"\\\g<0>", text))
        return for_xml(text)

    if (value := content.restored(translation, escape)) is None:
        return None
    if not quote:
        value = re.sub(r"\A(<!\[CDATA\[)? | (\]\]>)?\Z", r"\1\\u0020\2", value)
    for tag in _TAG_WITH_BARE_QUOTES.findall(source):  # Android drops those, but the file keeps them
        value = value.replace(tag.replace('"', ""), tag)
    before, _, after = source.partition(core)
    return before + quote + value + quote + after
