"""CLDR's plural categories: which branches a language needs, and which of the source's each is made from."""

from collections import Counter
from functools import cache

from sinuhe.text.languages import base_language, normal_code
from sinuhe.text.messages.patterns import CATEGORIES, Pattern, Selector, atoms_of

_NUMBERS = (*range(200), 1_000_000)  # a million is French and Spanish `many`
_MOST_ADDED_NUMBERS = 2
_MOST_BRANCHES = 200  # nested plurals multiply, so very deep ones keep the source's categories


@cache
def numbers_by_category(language: str, kind: str) -> dict[str, tuple[int, ...]] | None:
    """Sample integers of each category: none if it is for fractions. None for a language unknown to CLDR."""
    from babel import Locale, UnknownLocaleError

    for code in (normal_code(language), base_language(language)):
        try:
            locale = Locale.parse(code, sep="-")
        except (ValueError, UnknownLocaleError):
            continue
        rule = locale.ordinal_form if kind == "ordinal" else locale.plural_form
        categories = [category for category in CATEGORIES if category in {*rule.tags, "other"}]
        return {category: tuple(n for n in _NUMBERS if rule(n) == category) for category in categories}
    return None


def width_in(language: str, selector: Selector) -> int:
    """About how many branches the selector has, before or after it is adapted."""
    categories = None if selector.kind == "select" else numbers_by_category(language, selector.kind)
    return max(len(selector.branches), len(_exact_branches(selector)) + len(categories or ()))


def adapted(pattern: Pattern, source: str, target: str, room: int = _MOST_BRANCHES) -> Pattern:
    """The pattern with the plural categories of the target language, and still the source's words."""

    def adapt(selector: Selector) -> Selector:
        if selector.kind != "select" and room:
            selector = _with_categories(selector, source, target)
        return selector.with_patterns(lambda p: adapted(p, source, target, room // len(selector.branches)))

    return tuple(adapt(part) if isinstance(part, Selector) else part for part in pattern)


def _exact_branches(selector: Selector) -> dict[str, Pattern]:
    return {key: branch for key, branch in selector.branches.items() if key.startswith("=")}


def _with_categories(selector: Selector, source: str, target: str) -> Selector:
    wanted = numbers_by_category(target, selector.kind)
    given = numbers_by_category(source, selector.kind) or numbers_by_category("en", selector.kind)
    if wanted is None or given is None:
        return selector
    branches = selector.branches
    key_of = {n: key if key in branches else selector.default for key in given for n in given[key]}
    exact, named = _exact_branches(selector), {}
    taken = {float(key[1:]) - selector.offset for key in exact}
    for category, samples in wanted.items():
        numbers = [n for n in samples if n not in taken]
        if not numbers:
            if category in branches or category == "other" or not samples:
                named[category] = branches.get(category, branches[selector.default])
            continue
        counts = Counter(key_of[n] for n in numbers)
        usual = branches[max((count, key != category, key) for key, count in counts.items())[2]]
        fitting = [n for n in numbers if key_of[n] == category]
        if not fitting:
            named[category] = usual
        elif atoms_of(usual) <= atoms_of(branches[category]):
            named[category] = branches[category]
        else:
            # "One dog" does not show its number, but Russian `one` is also for 21, and French `one` for 0.
            named[category] = usual
            if len(fitting) <= _MOST_ADDED_NUMBERS:
                exact |= {f"={n + selector.offset}": branches[category] for n in fitting}
    return selector._replace(branches=exact | named, default="other")
