"""`sinuhe align`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sinuhe.cli.options import Workers
from sinuhe.storage.lines import TextFile, writing_lines


def align(
    model: Annotated[Path, Argument(help="The model's directory. It needs no stage after `align`.")],
    source: Annotated[Path, Option(help="Source text, a sentence to a line; - is stdin.")],
    target: Annotated[Path, Option(help="Its translation, line for line.")],
    output: Annotated[Path, Option("-o", "--output", help="Where to write; - is stdout.")] = Path("-"),
    tokens: Annotated[
        bool, Option("--tokens", help="Link the model's own tokens, and print them before the links.")
    ] = False,
    scores: Annotated[bool, Option("--scores", help="Print how parallel a pair is after its links.")] = False,
    encoding: Annotated[str, Option(help="The encoding of the files.")] = "utf-8",
    workers: Workers = None,
) -> None:
    """Link the words of sentence pairs: a line such as `0-0 1-2` for each pair.

    A link is the position of a source word and of a target word, counted from 0 among the words that
    white space separates.
    """
    from sinuhe.align.files import align_files

    files = TextFile(source, encoding), TextFile(target, encoding)
    with writing_lines(output) as file:
        for line in align_files(model, *files, tokens=tokens, scores=scores, workers=workers):
            print(line, file=file)
