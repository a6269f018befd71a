"""The arguments that the translation benchmarks share, and Markdown tables."""

import argparse
import logging
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from measuring import Cost

from sinuhe.errors import InputError, SinuheError
from sinuhe.progress import log


def absolute_path(text: str) -> Path:
    return Path(text).absolute()


def new_parser(description: str, data: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=absolute_path, help=f"the folder with {data}")
    parser.add_argument("work", type=absolute_path, help="keeps models and their costs for later runs")
    parser.add_argument("--retrain", action="store_true", help="replace the Sinuhe models that are kept")
    parser.add_argument("--workers", type=int, default=2, help="for training (default: %(default)s)")
    return parser


def run(main: Callable[[], None]) -> None:
    """With progress on stderr, and errors as `sinuhe` reports them."""
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        main()
    except (SinuheError, OSError) as error:
        log.error("error: %s", error)
        sys.exit(2 if isinstance(error, InputError) else 1)


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.{2 if size < 1e8 else 0}f}"


def print_header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print_header(title, *columns)
    for cells in rows:
        print_row(*cells)


def print_costs(title: str, costs: dict[str, Cost]) -> None:
    rows = [
        (stage, f"{cost.seconds:,.1f}", f"{cost.cpu_seconds:,.1f}", f"{cost.peak_bytes / 1e6:,.0f}")
        for stage, cost in costs.items()
    ]
    print_table(title, ("Stage", "Wall s", "CPU s", "Peak MB (PSS)"), rows)
