"""`sinuhe score`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from sinuhe.cli.options import AsJson
from sinuhe.storage.lines import TextFile


def score(
    reference: Annotated[list[Path], Option(help="A reference translation. Repeat it for several.")],
    translation: Annotated[Path, Option("-i", "--input", help="The translation; - is stdin.")] = Path("-"),
    tokenized: Annotated[bool, Option("--tokenized", help="Only split on white space.")] = False,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore case.")] = False,
    baseline: Annotated[Path | None, Option(help="Another translation, to test the difference from.")] = None,
    language: Annotated[str | None, Option("--to", help="The language; zh, ja and ko need it.")] = None,
    encoding: Annotated[str, Option(help="The encoding of the files.")] = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Score a translation, in plain text or WMT SGML, with sacreBLEU's BLEU and chrF."""
    from sinuhe.evaluate.test_sets import score_files

    scores = score_files(
        TextFile(translation, encoding),
        [TextFile(path, encoding) for path in reference],
        baseline=None if baseline is None else TextFile(baseline, encoding),
        tokenized=tokenized,
        lowercase=lowercase,
        target_language=language,
    )
    print(json.dumps(scores.to_json()) if as_json else scores)
