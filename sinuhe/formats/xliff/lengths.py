"""The length limits of XLIFF 1.2, and of the size and length module of XLIFF 2."""

from sinuhe.formats.limits import Limit
from sinuhe.formats.xml import Element, inherited, local_name

_SIZES = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}"
_ENCODINGS = {
    "xliff:codepoints": None,
    "xliff:utf8": "utf-8",
    "xliff:utf16": "utf-16-le",
    "xliff:utf32": "utf-32-le",
}


def limits_of(unit: Element) -> list[Limit]:
    """On the whole unit. A width in pixels, or in any unit that depends on the font, is not among them."""
    sizes: list[tuple[str | None, str | None]] = []
    if local_name(unit) == "unit":
        file = next(unit.iterancestors("{*}file"), unit)
        profiles = next(file.iterchildren(f"{_SIZES}profiles"), None)
        for name, profile in (
            ("sizeRestriction", "generalProfile"),
            ("storageRestriction", "storageProfile"),
        ):
            measure = None if profiles is None else profiles.get(profile)
            measure = measure or ("xliff:codepoints" if name == "sizeRestriction" else "xliff:utf8")
            if measure in _ENCODINGS:
                sizes.append((unit.get(_SIZES + name, "").rpartition(",")[2], _ENCODINGS[measure]))
    else:
        sizes.append((inherited(unit, "maxbytes"), "utf-8"))
        # The default is pixels, but tools that leave the unit out mean characters.
        if (measure := inherited(unit, "size-unit") or "char") in ("char", "byte"):
            sizes.append((inherited(unit, "maxwidth"), "utf-8" if measure == "byte" else None))
    return [Limit(int(size), encoding) for size, encoding in sizes if size and size.strip().isdecimal()]
