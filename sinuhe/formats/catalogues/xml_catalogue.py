"""What the catalogues in XML share."""

from collections.abc import Callable
from functools import partial

from sinuhe.formats.catalogues.catalogue import Catalogue, Message
from sinuhe.formats.stand_ins import Masked
from sinuhe.formats.xml import NOT_IN_XML, Element
from sinuhe.formats.xml_original import XmlOriginal, escaped
from sinuhe.storage.lines import TextFile


class XmlCatalogue(Catalogue):
    kind: str  # for messages
    root: str
    original: XmlOriginal

    def _read(self, file: TextFile) -> XmlOriginal:
        return XmlOriginal(file, self.kind, self.root)

    def _escape(self, element: Element) -> Callable[[str], str]:
        """A text goes in CDATA if the source's did. A code page's references would be text there."""
        span = self.original.spans[element]
        was_cdata = "<![CDATA[" in self.original.text[span.content : span.content_end]
        return _cdata if was_cdata and self.original.is_unicode else escaped

    def _plain_message(self, key: str, element: Element, *kept: str) -> Message:
        content = Masked.of_text("".join(element.xpath("text()")), *kept)
        write = partial(content.restored, escape=self._escape(element))
        return Message(key, content, self.original.spans[element][1:3], write)


def _cdata(text: str) -> str:
    return f"<![CDATA[{NOT_IN_XML.sub('', text).replace(']]>', ']]]]><![CDATA[>')}]]>" if text else ""
