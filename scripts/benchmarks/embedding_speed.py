"""Accuracy, CPU time and memory of `sinuhe embed map` and `eval`, beside VecMap if it is given."""

import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from embedding_runs import Run, dictionaries, new_parser, run
from measuring import SINUHE
from reporting import print_header, print_row

from sinuhe.embeddings import Vectors, read_vectors, write_vectors

RETRIEVALS = ("nn", "invnn", "invsoftmax", "csls")
VECMAP_FLAGS = {"proposed": "--aaai2018", "orthogonal": "--emnlp2016"}


def measure_sinuhe(method: str, files: list[Path], data: Path, retrievals: list[str]) -> list[Run]:
    """`files` are the two inputs and the two outputs."""
    train, test = dictionaries(data)
    mapping = run(*SINUHE, "embed", "map", *files, "--dictionary", train, "--method", method)
    runs = [mapping._replace(output="")]
    for name in retrievals:
        result = run(
            *SINUHE, "embed", "eval", *files[2:], "--dictionary", test, "--retrieval", name, "--json"
        )
        runs.append(result._replace(output=f"{json.loads(result.output)['accuracy']:.2f}"))
    return runs


def measure_vecmap(
    home: Path, method: str, files: list[Path], data: Path, retrievals: list[str]
) -> list[Run]:
    train, test = dictionaries(data)
    mapping = run(sys.executable, home / "map_embeddings.py", VECMAP_FLAGS[method], train, *files)
    runs = [mapping._replace(output="")]
    for name in retrievals:
        result = run(
            sys.executable, home / "eval_translation.py", *files[2:], "-d", test, "--retrieval", name
        )
        runs.append(result._replace(output=re.findall(r"Accuracy: *([0-9.]+)", result.output)[0]))
    return runs


def enlarged(path: Path, words: int, scratch: Path) -> Path:
    """The file's vectors, followed by noisy copies of them under other names."""
    vectors, random = read_vectors(path), np.random.default_rng(1)
    size, dimensions = vectors.matrix.shape
    matrix = np.resize(vectors.matrix, (words, dimensions))
    matrix[size:] += vectors.matrix.std() * random.standard_normal(matrix[size:].shape, np.float32)
    names = vectors.words + [f"copy{row}" for row in range(size, words)]
    write_vectors((scratch / path.name, Vectors(names[:words], matrix)))
    return scratch / path.name


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--vecmap", type=Path, help="a clone of github.com/artetxem/vecmap")
    parser.add_argument("--methods", nargs="+", choices=list(VECMAP_FLAGS), default=list(VECMAP_FLAGS))
    parser.add_argument("--retrievals", nargs="*", choices=RETRIEVALS, default=RETRIEVALS)
    parser.add_argument("--words", type=int, help="enlarge both vocabularies to this size")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = [options.vectors / name for name in ("en.vec", "de.vec")]
        if options.words:
            files = [enlarged(path, options.words, Path(scratch)) for path in files]
        files += [Path(scratch, name) for name in ("mapped-en.vec", "mapped-de.vec")]
        for method in options.methods:
            systems = {"Sinuhe": measure_sinuhe(method, files, options.data, options.retrievals)}
            if options.vecmap:
                systems["VecMap"] = measure_vecmap(
                    options.vecmap, method, files, options.data, options.retrievals
                )
            print_header(method, "", "Mapping", *options.retrievals)
            for system, runs in systems.items():
                print_row(f"{system}, accuracy", *(each.output for each in runs))
                print_row(f"{system}, CPU s", *(f"{each.cpu_seconds:.1f}" for each in runs))
                print_row(f"{system}, peak MiB", *(each.peak_mebibytes for each in runs))


if __name__ == "__main__":
    main()
