"""Parsing XML with nothing fetched from outside the file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from lxml import etree

from sinuhe.errors import InputError
from sinuhe.storage.lines import damaged, name_of, open_bytes

Element: TypeAlias = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SELF_CONTAINED: dict[str, Any] = {"resolve_entities": "internal", "load_dtd": False, "no_network": True}


def parse(content: bytes, name: str) -> Element:
    try:
        return etree.fromstring(content, etree.XMLParser(**_SELF_CONTAINED))
    except etree.XMLSyntaxError as error:
        raise _invalid(name, error) from None


def stream_elements(path: Path, *names: str) -> Iterator[Element]:
    """Each element with one of these names, in any namespace. It is freed when the next is asked for."""
    with _reading(path) as stream:
        tags = [f"{{*}}{name}" for name in names]
        for _, element in etree.iterparse(stream, tag=tags, **_SELF_CONTAINED):
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]


def root_name(path: Path) -> str:
    with _reading(path) as stream:
        _, root = next(etree.iterparse(stream, events=["start"], **_SELF_CONTAINED))
    return local_name(root)


def local_name(element: Element) -> str:
    """Empty for a comment or a processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def inherited(element: Element, attribute: str) -> str | None:
    holder: Element | None = element
    while holder is not None and attribute not in holder.attrib:
        holder = holder.getparent()
    return None if holder is None else holder.get(attribute)


@contextmanager
def _reading(path: Path) -> Iterator[IO[bytes]]:
    with open_bytes(path) as stream:
        try:
            yield stream
        except etree.XMLSyntaxError as error:
            raise _invalid(name_of(path), error) from None
        except MemoryError:
            raise
        except Exception as error:  # each decompressor has its own exception types
            raise damaged(name_of(path), error) from None


def _invalid(name: str, error: etree.XMLSyntaxError) -> InputError:
    return InputError(f"{name}, line {error.lineno or 1}: {_explained(error)}")


def _explained(error: etree.XMLSyntaxError) -> str:
    cause = error.msg.partition(", line ")[0].strip()
    if "Entity" in cause and "not defined" in cause:
        return f"{cause}. Entities from outside the file are not read: write the text itself."
    return f"not valid XML ({cause}). Mend it or export it again, in the encoding that it declares."
