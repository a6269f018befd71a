"""What pyproject.toml allows is enough. `scripts/test --lowest` repeats this with the oldest versions."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from sinuhe.storage.lines import TextFile, writing_lines

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = [group for name, group in PROJECT["optional-dependencies"].items() if name != "test"]
REQUIREMENTS = [requirement for group in (PROJECT["dependencies"], *EXTRAS) for requirement in group]
PACKAGES = ["sinuhe", "server/sinuhe_server", "clients/sinuhe_clients"]
BROUGHT_BY = {"llvmlite": "numba", "distributed": "dask"}


def normal_name(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0].lower())


def imported_packages(folders):
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("folders", "requirements"),
    [
        (PACKAGES, REQUIREMENTS),
        (["tests"], [*REQUIREMENTS, *PROJECT["optional-dependencies"]["test"], "kenlm"]),
    ],
    ids=["product", "tests"],
)
def test_all_that_is_imported_is_declared(folders, requirements):
    own = {Path(each).stem for each in [*PACKAGES, *ROOT.glob("tests/helpers/*"), *ROOT.glob("scripts/*/*")]}
    outside = set(imported_packages(folders)) - sys.stdlib_module_names - own
    declared, providers = set(map(normal_name, requirements)), packages_distributions()
    names = {package: [BROUGHT_BY.get(package, package), *providers.get(package, ())] for package in outside}
    assert [package for package in outside if declared.isdisjoint(map(normal_name, names[package]))] == []


def test_every_requirement_has_a_lower_bound():
    assert [requirement for requirement in REQUIREMENTS if ">=" not in requirement] == []


def test_the_scripts_allow_the_pythons_that_the_metadata_does():
    low, high = re.fullmatch(r">=3\.(\d+),<3\.(\d+)", PROJECT["requires-python"]).groups()
    assert f"(3, {low}) <= sys.version_info < (3, {high})" in (ROOT / "scripts/environment.sh").read_text()


@pytest.mark.parametrize("package", ["sinuhe", "sinuhe_server", "sinuhe_clients"])
def test_help_is_shown(package):
    assert subprocess.check_output([sys.executable, "-m", package, "--help"], text=True).startswith("Usage:")


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_compression_needs_no_outside_program(suffix, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    path = tmp_path / f"text{suffix}"
    with writing_lines(path) as file:
        file.write("Ein Hund läuft.\n" * 100)
    assert path.stat().st_size < 200
    assert list(TextFile(path).lines()) == ["Ein Hund läuft."] * 100
