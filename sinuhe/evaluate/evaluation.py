"""Translating a test set and scoring the result."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sinuhe.evaluate.scoring import Scores, score
from sinuhe.evaluate.test_sets import read_test_set
from sinuhe.progress import progress
from sinuhe.storage.lines import TextFile, writing_lines
from sinuhe.translate.options import Options, Terms
from sinuhe.translate.protocol import Translating


def evaluate(
    translator: Translating,
    source: Path | str,
    references: Path | str | Sequence[Path | str],
    *,
    mode: str = "beam",
    beam: int | None = None,
    glossary: Terms = (),
    memory: bool = True,
    placeholders: Sequence[str] = (),
    lowercase: bool = False,
    encoding: str = "utf-8-sig",
    output: Path | str | None = None,
) -> Scores:
    """The files are plain text or WMT SGML. The translations are also written to `output`, if given."""
    options = Options(mode, beam, memory=memory, glossary=glossary, placeholders=placeholders)
    paths = [references] if isinstance(references, str | Path) else references
    files = [TextFile(Path(path), encoding) for path in (source, *paths)]
    lines, translated = read_test_set(files[0], files[1:])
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
