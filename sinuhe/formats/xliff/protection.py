"""Which text of an XLIFF 2 unit is not for translation. Its marks nest, and may span segments."""

from collections.abc import Iterator

from sinuhe.formats.inline import Run
from sinuhe.formats.xml import Element, inherited, local_name


def opts_in(unit: Element) -> bool:
    """Whether some of its text is marked for translation, whatever the unit says."""
    return local_name(unit) == "unit" and any(it.get("translate") == "yes" for it in _marks(unit))


def protected_runs(unit: Element) -> set[Run]:
    if local_name(unit) != "unit" or not any("translate" in mark.attrib for mark in _marks(unit)):
        return set()
    runs: set[Run] = set()
    for side in ("source", "target"):
        in_force: dict[object, bool] = {unit: inherited(unit, "translate") == "no"}
        for holder in unit.iterchildren("{*}segment", "{*}ignorable"):
            for element in holder.iterchildren(f"{{*}}{side}"):
                runs.update(run for run in _runs(element, in_force) if next(reversed(in_force.values())))
    return runs


def _marks(unit: Element) -> Iterator[Element]:
    return unit.iter("{*}mrk", "{*}sm")


def _runs(element: Element, in_force: dict[object, bool]) -> Iterator[Run]:
    """As each run is given, `in_force` has the marks that are open there, the innermost last."""
    yield element, "text"
    for child in element:
        name = local_name(child)
        if name in ("mrk", "sm") and "translate" in child.attrib:
            in_force[child if name == "mrk" else child.get("id")] = child.get("translate") == "no"
        if name:
            yield from _runs(child, in_force)
            in_force.pop(child.get("startRef", "") if name == "em" else child, None)
        yield child, "tail"
