"""Options that several commands take."""

from typing import Annotated

from typer import Option

Workers = Annotated[int | None, Option(metavar="N", help="How many cores to use. [default: up to 8]")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers do the work.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
