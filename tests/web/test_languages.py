import pytest

from sinuhe.web.languages import Language


@pytest.mark.parametrize(
    ("code", "name", "direction"),
    [
        ("DE", "German", "ltr"),
        ("pt_BR", "Portuguese (Brazil)", "ltr"),
        ("ar-XX", "Arabic", "rtl"),
        ("qqq", "qqq", "auto"),
    ],
)
def test_languages_have_names_and_directions(code, name, direction):
    assert Language.of(code) == (code, name, direction)
