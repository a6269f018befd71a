"""gettext's plural rules: which msgstr is used for which numbers."""

import gettext
import re
from typing import NamedTuple, Self

from sinuhe.text.languages import base_language

_HEADER = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_NUMBERS_TRIED = 200
_TYPICAL_PLURAL = 5


class PluralRule(NamedTuple):
    header: str
    size: int
    indices: tuple[int, ...]  # the form for 0, 1, 2, ...

    @classmethod
    def parse(cls, header: str) -> Self | None:
        """None for a template's `nplurals=INTEGER; plural=EXPRESSION;`."""
        match = _HEADER.search(header)
        if match is None:
            return None
        try:
            indices = tuple(map(gettext.c2py(match[2].strip()), range(_NUMBERS_TRIED)))
        except (ValueError, ZeroDivisionError):
            return None
        return cls(header, int(match[1]), indices)

    @classmethod
    def of_language(cls, code: str) -> Self:
        """A language that Babel does not know gets the rule of English."""
        from babel import Locale, UnknownLocaleError
        from babel.messages.plurals import get_plural

        for name in (code.replace("-", "_"), base_language(code), "en"):
            try:
                rule = cls.parse(get_plural(Locale.parse(name)).plural_forms)
            except (ValueError, UnknownLocaleError):
                continue
            if rule is not None:
                return rule
        raise AssertionError("English has a plural rule")

    def forms(self) -> list[int]:
        """The form for one, the typical plural, and the rest. In Arabic, the first msgstr is for zero."""
        return list(dict.fromkeys([self.indices[1], self.indices[_TYPICAL_PLURAL], *range(self.size)]))

    def is_singular(self, index: int) -> bool:
        return index == self.indices[1] != self.indices[_TYPICAL_PLURAL]

    def is_for_one_number(self, index: int) -> bool:
        """Only such a form may leave the number out. The Russian singular is also for 21."""
        return self.indices.count(index) == 1
