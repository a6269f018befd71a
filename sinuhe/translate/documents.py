"""Filling the untranslated units of a document."""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sinuhe.errors import InputError
from sinuhe.formats.documents import Gap
from sinuhe.formats.registry import open_document
from sinuhe.progress import log, progress
from sinuhe.storage.lines import TextFile, writing_lines
from sinuhe.translate.options import Options
from sinuhe.translate.results import Translation

if TYPE_CHECKING:
    from sinuhe.translate.protocol import Translating


@dataclass(frozen=True)
class DocumentReport:
    """Numbers of segments. Each plural form is one."""

    kept: int  # translated before, or not for translation
    model: int = 0
    memory: int = 0
    taught: int = 0
    left: int = 0  # still untranslated, because the translation could not take the source's arguments

    @property
    def filled(self) -> int:
        return self.model + self.memory + self.taught

    def to_json(self) -> dict[str, int]:
        return {"filled": self.filled, **asdict(self)}

    def __str__(self) -> str:
        return (
            f"Filled {self.filled:,} segments for review: {self.model:,} by the model, {self.memory:,} from "
            f"the memory, {self.taught:,} as taught. Kept {self.kept:,}."
            + (f" Left {self.left:,} untranslated." if self.left else "")
        )


def fill_document(
    translator: "Translating",
    source: Path | str,
    output: Path | str,
    options: Options | None = None,
    encoding: str = "utf-8",
) -> DocumentReport:
    """`output` may be `source`, or - for standard output. It is replaced only when all is done."""
    options = options or Options()
    if options.nbest > 1:
        raise InputError(f"{source} has room for one translation of each segment. Leave --nbest out.")
    settings = translator.settings
    document = open_document(
        TextFile(Path(source), encoding), settings.source_language, settings.target_language
    )
    texts = list(dict.fromkeys(gap.text for gap in document.gaps))
    with writing_lines(output) as file, progress("Translating", len(texts)) as advance:
        best = {}
        for text, translations in zip(texts, translator.translate_stream(texts, options), strict=True):
            best[text] = translations[0]
            advance(1)
        outcomes = Counter(_fill(gap, best[gap.text], translator) for gap in document.gaps)
        content = document.render()
        file.buffer.write(content.encode() if isinstance(content, str) else content)
    return DocumentReport(document.kept, **outcomes)


def _fill(gap: Gap, translation: Translation, translator: "Translating") -> str:
    """The field of the report that counts this gap."""
    text = translation.text
    memory = getattr(translator, "memory", None)  # a server is sent only the text
    if translation.origin == "memory" and gap.context and memory is not None:
        text = _in_context(text, memory.lookup(gap.text), memory.lookup(gap.text, gap.context))
    outcome = gap.fill(text, translation.origin, translation.findings)
    if outcome is None:
        log.warning("%.80r is left untranslated: %.80r does not fit its placeholders.", gap.text, text)
    return outcome or "left"


def _in_context(text: str, usual: str | None, own: str | None) -> str:
    """The context's own wording, within the outer white space that the translator gave the usual one."""
    return text.replace(text.strip(), own.strip(), 1) if own is not None and own != usual else text
