"""What the three commands share: logging, exit codes and errors without tracebacks."""

import logging
import signal
import sys

import typer

from sinuhe.errors import InputError, SinuheError
from sinuhe.progress import log


class _StandardError(logging.Handler):
    """Looks up sys.stderr for each line, because a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr, flush=True)


def new_app(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def run(app: typer.Typer) -> None:
    log.handlers = [_StandardError()]
    log.setLevel(logging.INFO)
    log.propagate = False
    # Unwind on SIGTERM too, so that child processes and temporary files are cleaned up.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except (SinuheError, OSError, MemoryError) as error:
        print(f"error: {_message(error)}", file=sys.stderr)
        bad_path = FileNotFoundError | IsADirectoryError | NotADirectoryError
        sys.exit(2 if isinstance(error, InputError | bad_path) else 1)


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Try fewer --workers."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
