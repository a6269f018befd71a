""".NET's RESX and RESW files."""

import re
from collections.abc import Iterator
from functools import partial

from sinuhe.formats.catalogues.catalogue import Message
from sinuhe.formats.catalogues.xml_catalogue import XmlCatalogue
from sinuhe.formats.xml import Element

_LOCKED_WORDS = re.compile(r'\{Locked=((?:\s*"[^"]+"\s*,?)+)\}')


class ResxCatalogue(XmlCatalogue):
    kind, root, format_language = "RESX", "root", "csharp"

    def _parse(self) -> Iterator[Message]:
        for data in self.original.root.iterfind("data"):
            value, name = data.find("value"), data.get("name", "")
            is_text = data.get("type", "System.String").partition(",")[0] == "System.String"
            # A form's designer keeps the names and parents of its controls under >>.
            if value is None or not is_text or "mimetype" in data.attrib or name.startswith(">>"):
                self.kept += 1
            else:
                yield self._message(name, data, value)

    def _message(self, name: str, data: Element, value: Element) -> Message:
        comment = data.findtext("comment", "")
        locked = re.findall(r'"([^"]+)"', " ".join(_LOCKED_WORDS.findall(comment)))
        message = self._plain_message(name, value, *map(re.escape, locked))
        message.comment, message.note = comment, partial(self.original.add_comment, data)
        return message
