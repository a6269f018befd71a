"""Prose documents filled with translations that the test chooses."""

import re

from sinuhe.formats.registry import open_document
from sinuhe.storage.lines import TextFile

STAND_IN = re.compile(r"(</?\d+/?>)")
# Text that is syntax in one format or another.
SYNTAX = [
    *("*", "**", "_", "__", "~~", "`", "```", "\\", "[", "]", "[x](y)", "![", "!", "(", ":", "|", "#", ">"),
    *("-", "+", "1.", "2)", "=", "===", "---", "<b>", "</p>", "<!--", "&amp;", "&", "<", '"', "'", "-->"),
    *("\n", "\n\n", "word", "Wort", "語"),
]


def opened(folder, name, content, encoding="utf-8", languages=("de", "en")):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return open_document(TextFile(path, encoding), *languages)


def texts(document):
    return [gap.text for gap in document.gaps]


def filled(document, translate):
    """`translate` is a function or a dictionary. Every translation must be taken."""
    for gap in document.gaps:
        translation = translate(gap.text) if callable(translate) else translate[gap.text]
        assert gap.fill(translation, "model", ()) == "model", (gap.text, translation)
    return document.render()


def rewritten(text, random, words=SYNTAX):
    """Other words round the same stand-ins."""

    def phrase():
        chosen = [*random.choices(words, k=random.randrange(4)), "text"]
        random.shuffle(chosen)
        return "".join(word + random.choice(["", " "]) for word in chosen)

    return "".join(piece if STAND_IN.fullmatch(piece) else phrase() for piece in STAND_IN.split(text))
