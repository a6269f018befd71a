"""A translator with known output, so that the tests of documents can state whole files."""

import re

from sinuhe.settings import Settings
from sinuhe.translate.documents import fill_document
from sinuhe.translate.results import Translation


class Shouting:
    """Puts words in capitals, and leaves tags and placeholders alone. `known` gives exceptions."""

    def __init__(self, language="de", known=None):
        self.settings = Settings(source_language="en", target_language=language)
        self.known = known or {}

    def translate_stream(self, lines, options):
        for line in lines:
            shouted = re.sub(r"<[^<>]*>|%\S+|(\w+)", lambda it: it[1].upper() if it[1] else it[0], line)
            text, origin = self.known.get(line, (shouted, "model"))
            yield [Translation(text, origin=origin)]


def filled(path, content, **translator):
    """The text of the file after it is filled in place, and the report."""
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    report = fill_document(Shouting(**translator), path, path)
    return path.read_bytes().decode(), report
