from prose_helpers import filled, texts
from sinuhe.formats.prose.plain import LONG_TEXT, PlainDocument


def test_only_long_plain_text_goes_line_by_line():
    assert texts(PlainDocument.of_text("a\nb")) == ["a\nb"]
    long = PlainDocument.of_text("a\r\n" * LONG_TEXT)
    assert len(long.gaps) == LONG_TEXT + 1
    assert filled(long, str.upper) == "A\r\n" * LONG_TEXT
