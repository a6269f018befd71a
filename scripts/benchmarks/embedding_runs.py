"""What the embedding benchmarks share: their arguments and measured commands."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple


class Run(NamedTuple):
    output: str
    cpu_seconds: float  # with the command's child processes
    peak_mebibytes: int  # of its largest process


def run(*command: object) -> Run:
    """With one thread for linear algebra, since idle threads would count as CPU time."""
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    arguments = [str(argument) for argument in command]
    with TemporaryFile("w+") as output, TemporaryFile("w+") as messages:
        with subprocess.Popen(arguments, stdout=output, stderr=messages, env=environment) as process:
            _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        messages.seek(0)
        if status:
            sys.exit(f"{messages.read()}Failed: {' '.join(arguments)}")
        return Run(output.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10)


def new_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with dictionaries/ and multi30k/")
    parser.add_argument("vectors", type=Path, help="the folder with en.vec and de.vec")
    return parser


def dictionaries(data: Path) -> tuple[Path, Path]:
    """MUSE's English-German training and test dictionaries."""
    return data / "dictionaries/en-de.0-5000.txt", data / "dictionaries/en-de.5000-6500.txt"
