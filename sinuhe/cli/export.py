"""`sinuhe export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    model: Annotated[Path, Argument(help="The model's directory.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write. It is made if need be.")],
    force: Annotated[bool, Option("--force", help="Replace the files of an earlier export.")] = False,
) -> None:
    """Write the tables, the language model, the corpus and its alignments in Moses's formats."""
    from sinuhe.export.moses import export as write_files

    for path in write_files(model, folder, force=force):
        print(path)
