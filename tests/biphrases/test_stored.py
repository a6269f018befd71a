import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sinuhe.biphrases.assembly import assemble
from sinuhe.biphrases.packing import read_inventory
from sinuhe.biphrases.stored import PACKED_TABLE, load_tables
from sinuhe.storage.directory import ModelDirectory, write_manifest
from sinuhe.tasks.base import Tasks
from sinuhe.tasks.scratch import Scratch

PARTS = "unpacked/arrays/table.parts.npy"


def delete(root):
    shutil.rmtree(root / "unpacked")


def truncate(root):
    (root / PARTS).write_bytes((root / PARTS).read_bytes()[:-9])


def pass_off_as_another_tables(root):
    manifest = ModelDirectory(root / "unpacked").manifest
    manifest["stages"]["arrays"]["report"]["of"] = "0" * 64
    write_manifest(root / "unpacked", manifest)


@pytest.mark.parametrize("damage", [delete, truncate, pass_off_as_another_tables])
def test_the_unpacked_copy_is_made_anew_once(toy_model, toy_copy, damage, caplog):
    damage(toy_copy)
    with caplog.at_level("INFO", "sinuhe"), ThreadPoolExecutor(3) as threads:
        loaded = list(threads.map(load_tables, [ModelDirectory(toy_copy) for _ in range(3)]))
    np.testing.assert_equal(loaded, [load_tables(ModelDirectory(toy_model))] * 3)
    assert (toy_copy / PARTS).read_bytes() == (toy_model / PARTS).read_bytes()
    assert caplog.text.count("Unpacking") == 1


def test_a_model_that_cannot_keep_a_copy_still_opens(toy_model, toy_copy):
    delete(toy_copy)
    (toy_copy / "unpacked").touch()  # unlike permissions, this stops root too
    np.testing.assert_equal(load_tables(ModelDirectory(toy_copy)), load_tables(ModelDirectory(toy_model)))


@pytest.mark.parametrize(
    ("column", "change", "fault"),
    [
        ("source-0", np.zeros_like, "empty|twice"),
        ("source-0", lambda planes: planes | 128, "out of range"),
        ("biphrases", np.zeros_like, "out of range"),
        ("counts", lambda planes: planes[:, 1:], "wrong length"),
        ("counts", lambda planes: planes.astype(float), "bytes"),
        ("target-lengths", lambda planes: planes + 9, "out of range"),
        ("targets", lambda planes: planes | 128, "out of range"),
        ("targets", np.ones_like, "unknown"),
        ("targets", np.fliplr, "lacks one of its parts"),
        ("links", lambda planes: planes | 64, "no proper link"),
        ("links", np.ones_like, "no proper link"),
        ("linked-1", lambda planes: planes | 128, "out of range"),
        ("link-counts", np.zeros_like, "out of range"),
    ],
)
def test_an_unsound_table_is_refused(toy_model, tmp_path, column, change, fault):
    columns = dict(np.load(toy_model / PACKED_TABLE))
    np.savez(tmp_path / "table.npz", **columns | {column: change(columns[column])})
    with pytest.raises(ValueError, match=fault):
        assemble(read_inventory(tmp_path / "table.npz", Scratch()), Tasks())
