"""Word documents. Parts without a translation, and all other members of the archive, stay byte for byte."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from shutil import copyfileobj

from lxml import etree

from sinuhe.errors import InputError
from sinuhe.formats.prose.docx_items import NOT_IN_XML, ParagraphReader
from sinuhe.formats.prose.docx_paragraphs import Paragraph
from sinuhe.formats.prose.passages import Passage, cut, items_of, text_item
from sinuhe.formats.prose.source import read_document
from sinuhe.formats.xml import Element
from sinuhe.storage.lines import TextFile

MOST_UNPACKED_BYTES = 1 << 30
MOST_XML_BYTES = 100 << 20  # of all the parts that are parsed, whose trees take ten times as much
_PARTS_WITH_TEXT = ("main", "header", "footer", "footnotes", "endnotes", "comments")
_KEPT_STYLES = frozenset(
    [
        *("code", "sourcecode", "sourcetext", "verbatimchar", "preformattedtext", "macro"),
        *("htmlcode", "htmlkeyboard", "htmlpreformatted", "htmlsample", "htmlvariable"),
        *("donottranslate", "notranslate", "tw4winexternal", "tw4wininternal"),
    ]
)
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_REMEDY = "Open it in a word processor, and save it as .docx."


class DocxDocument:
    def __init__(self, file: TextFile, source_language: str, target_language: str) -> None:
        self._name, self._content = file.name, read_document(file)
        self._languages = source_language, target_language
        self._parsed_bytes, self._changed = 0, set[str]()
        with self._archive() as archive:
            kinds = self._kinds(archive)
            styles = [self._parsed(archive, name) for name, kind in kinds.items() if kind == "styles"]
            self._roots = {
                name: self._parsed(archive, name) for name in kinds if kinds[name] in _PARTS_WITH_TEXT
            }
        reader = ParagraphReader({style for root in styles for style in _kept_styles(root)})
        self._paragraphs = {
            name: [
                Paragraph(element, reader.items(element))
                for element in root.iter("{*}p")
                if _is_own(element, root)
            ]
            for name, root in self._roots.items()
        }
        self._descriptions = {
            name: [(each, cut([text_item(each.get("descr", ""))])) for each in root.iter("{*}docPr")]
            for name, root in self._roots.items()
        }
        parts = [part for each in self._paragraphs.values() for paragraph in each for part in paragraph.parts]
        parts += [part for each in self._descriptions.values() for _, described in each for part in described]
        self.gaps, self.kept = [part.gap for part in parts if isinstance(part, Passage)], reader.kept

    def render(self) -> bytes:
        output = io.BytesIO()
        with self._archive() as archive, zipfile.ZipFile(output, "w") as result:
            result.comment = archive.comment
            for member in archive.infolist():
                if member.filename in self._roots and self._write(member.filename):
                    tree = self._roots[member.filename].getroottree()
                    result.writestr(copy(member), etree.tostring(tree, encoding="UTF-8", standalone=True))
                else:
                    with archive.open(member) as source, result.open(copy(member), "w") as target:
                        copyfileobj(source, target)
        return output.getvalue()

    def _write(self, name: str) -> bool:
        """Whether the part has changed."""
        changes = [paragraph.write(*self._languages) for paragraph in self._paragraphs[name]]
        for element, parts in self._descriptions[name]:
            description = NOT_IN_XML.sub("", "".join(item.text for item in items_of(parts)))
            if description != element.get("descr", ""):
                element.set("descr", description)
                changes.append(True)
        if any(changes):
            self._changed.add(name)
        return name in self._changed

    @contextmanager
    def _archive(self) -> Iterator[zipfile.ZipFile]:
        if self._content.startswith(_OLE_SIGNATURE):
            raise InputError(f"{self._name} has a password, or is an old .doc. {_REMEDY}")
        try:
            with zipfile.ZipFile(io.BytesIO(self._content)) as archive:
                # No member unpacks to more than it declares: zipfile stops there.
                if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                    raise InputError(f"{self._name} unpacks to over the limit of 1 GB. Split it.")
                yield archive
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise InputError(f"{self._name} is not a DOCX file, or is damaged ({error}). {_REMEDY}") from None

    def _kinds(self, archive: zipfile.ZipFile) -> dict[str, str]:
        """The last word of the content type of each part that is Word's own, in the order of reading."""
        names = {name.lower(): name for name in archive.namelist()}
        kinds = {}
        if listing := names.get("[content_types].xml"):
            for entry in self._parsed(archive, listing).iter("{*}Override"):
                name, kind = entry.get("PartName", "").lstrip("/").lower(), entry.get("ContentType", "")
                if name in names and ("wordprocessingml" in kind or "ms-word" in kind):
                    kinds[names[name]] = kind.removesuffix("+xml").rpartition(".")[2]
            if "word/document.xml" in names:  # some writers give its type as the default
                kinds.setdefault(names["word/document.xml"], "main")
        if "main" not in kinds.values():
            raise InputError(f"{self._name} is an archive, but holds no Word document. {_REMEDY}")
        return dict(sorted(kinds.items(), key=lambda entry: (entry[1] != "main", entry[1], entry[0])))

    def _parsed(self, archive: zipfile.ZipFile, name: str) -> Element:
        size = archive.getinfo(name).file_size
        self._parsed_bytes += size
        if self._parsed_bytes > MOST_XML_BYTES:
            raise InputError(f"{self._name}: its text unpacks to over the limit of 100 MB. Split it.")
        parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
        try:
            with archive.open(name) as member:
                root = etree.fromstring(member.read(size), parser)
        except etree.XMLSyntaxError as error:
            raise InputError(f"{self._name}: {name} is not valid XML ({error.msg}). {_REMEDY}") from None
        if root.getroottree().docinfo.doctype:
            raise InputError(f"{self._name}: {name} has a DOCTYPE, which DOCX forbids. {_REMEDY}")
        return root


def _is_own(paragraph: Element, root: Element) -> bool:
    """Not a drawing's paragraph, which has the same name."""
    return etree.QName(paragraph).namespace == etree.QName(root).namespace


def _kept_styles(styles: Element) -> Iterator[str]:
    """By name, since Word translates the ids of its styles."""
    own = f"{{{etree.QName(styles).namespace}}}"
    for style in styles.iter(f"{own}style"):
        names = [name.get(f"{own}val", "") for name in style.iter(f"{own}name")]
        if any("".join(filter(str.isalnum, name)).lower() in _KEPT_STYLES for name in names):
            yield style.get(f"{own}styleId", "")
