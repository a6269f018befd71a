"""Translating a test set and scoring the result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from sinuhe.corpus.lines import writing_lines
from sinuhe.pipeline.translation import Options, Terms, Translation
from sinuhe.progress import progress
from sinuhe.scoring import Scores, read_test_set, score
from sinuhe.settings import Settings


class Translating(Protocol):
    """A model on this machine, or a server."""

    settings: Settings

    def translate_stream(self, lines: Iterable[str], options: Options) -> Iterator[list[Translation]]: ...


def evaluate(
    translator: Translating,
    source: Path | str,
    references: Path | str | Sequence[Path | str],
    *,
    mode: str = "beam",
    beam: int | None = None,
    glossary: Terms = (),
    memory: bool = True,
    lowercase: bool = False,
    encoding: str = "utf-8-sig",
    output: Path | str | None = None,
) -> Scores:
    """The files are plain text or WMT SGML. The translations are also written to `output`, if given."""
    options = Options(mode, beam, memory=memory, glossary=glossary)
    paths = [references] if isinstance(references, str | Path) else references
    lines, translated = read_test_set(source, paths, encoding)
    hypotheses, recalled = [], 0
    with progress("Translating", len(lines)) as advance:
        for nbest in translator.translate_stream(lines, options):
            hypotheses.append(nbest[0].line)
            recalled += nbest[0].origin != "model"
            advance(1)
    if output is not None:
        with writing_lines(output) as file:
            file.writelines(line + "\n" for line in hypotheses)
    settings = translator.settings
    scores = score(
        hypotheses,
        translated,
        tokenized=settings.tokenized,
        lowercase=lowercase,
        target_language=settings.target_language,
    )
    return replace(scores, memory_hits=recalled)
