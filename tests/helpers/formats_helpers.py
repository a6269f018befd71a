"""A translator with known output, so that the tests of documents can state whole files."""

import os
import re
import shutil
import subprocess

import pytest

from sinuhe.settings import Settings
from sinuhe.translate.documents import fill_document
from sinuhe.translate.results import Translation


class Shouting:
    """Puts words in capitals, and leaves tags and placeholders alone. `known` gives exceptions.

    `change` stands in for the capitals, and gives a text or an n-best list of them.
    """

    def __init__(self, language="de", known=None, change=None, findings=()):
        self.settings = Settings(source_language="en", target_language=language)
        self.known = known or {}
        self.change, self.findings = change or shouted, findings

    def translate_stream(self, lines, options):
        for line in lines:
            text, origin = self.known.get(line, (self.change(line), "model"))
            texts = [text] if isinstance(text, str) else text[: options.nbest]
            yield [Translation(it, origin=origin, findings=self.findings) for it in texts]


def shouted(line):
    kept = r"<[^<>]*>|%\S+|\{[^{}\n]*[}\n]|\[\w+\]"
    return re.sub(rf"{kept}|(\w+)", lambda it: it[1].upper() if it[1] else it[0], line)


def run_oracle(*command):
    """The output of another project's program, which must succeed."""
    program = shutil.which(command[0], path=os.pathsep.join([os.environ["PATH"], "/usr/lib/qt6/bin"]))
    if program is None:
        (pytest.fail if os.environ.get("SINUHE_REQUIRE_ORACLES") else pytest.skip)(f"{command[0]} is missing")
    result = subprocess.run([program, *command[1:]], capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def filled(path, content, **translator):
    """The text of the file after it is filled in place, and the report."""
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    report = fill_document(Shouting(**translator), path, path)
    return path.read_bytes().decode(), report
