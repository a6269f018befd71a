"""What the API and the page say about a language."""

from typing import NamedTuple

from babel import Locale, UnknownLocaleError

from sinuhe.text.languages import base_language, closeness, normal_code


class Language(NamedTuple):
    code: str
    name: str
    direction: str  # as HTML's dir attribute

    @classmethod
    def of(cls, code: str) -> "Language":
        for form in (normal_code(code), base_language(code)):
            try:
                locale = Locale.parse(form, sep="-")
            except (ValueError, UnknownLocaleError):
                continue
            return cls(code, locale.english_name or code, locale.text_direction)
        return cls(code, code, "auto")

    def matches(self, code: str) -> bool:
        return closeness(code, self.code) > 0
