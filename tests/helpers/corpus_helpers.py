"""Small prepared models, for the tests of text handling and alignment."""

from sinuhe.arrays.ragged import Ragged
from sinuhe.settings import Settings
from sinuhe.storage.directory import ModelDirectory
from sinuhe.tasks.base import Tasks
from sinuhe.train.stages.prepare import Inputs, prepare


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(line + "\n" for line in lines).encode())
    return path


def prepared(folder, sources=None, targets=None, *, languages=("de", "en"), tokenized=False, seed=1, **files):
    """Lists of lines are written to files; other values are passed to `Inputs` as they are."""
    files = {"source": sources, "target": targets, **files}
    paths = {name: write(folder / name, it) if isinstance(it, list) else it for name, it in files.items()}
    settings = Settings(
        source_language=languages[0], target_language=languages[1], tokenized=tokenized, seed=seed
    )
    directory = ModelDirectory.create(folder / "model", settings)
    with directory.writing("prepare") as stage:
        prepare(Inputs(**paths), settings, stage, Tasks())
    return directory


def stored(directory, name):
    """The sentences of, say, train.source, as lists of words."""
    words = directory.load_json(f"prepare/{name.partition('.')[2]}-words")
    sentences = directory.load_arrays(f"prepare/{name}", Ragged)
    return [[words[token] for token in sentences.row(row)] for row in range(sentences.size)]
