import dask
import psutil

import sinuhe
from corpus_helpers import write
from network_helpers import is_running, wait_for
from sinuhe.storage.directory import ModelDirectory
from sinuhe.wire.keys import generate_keys
from tasks_dask import as_environment, dask_cluster, tls_settings
from toy_corpus import toy_pairs


def test_train_and_translate_on_a_cluster(toy_files, toy_model, tmp_path, cli):
    keys, model, tls = tmp_path / "keys", tmp_path / "model", tls_settings(tmp_path / "tls")
    generate_keys(keys)
    lines = [source for source, _ in toy_pairs(50, 1)]
    environment = as_environment(tls) | {"SINUHE_CACHE": "cache"}
    with dask_cluster(tmp_path, 1, "tls", environment) as cluster, dask.config.set(tls):
        place = {"cluster": cluster.address, "keys": keys}
        sinuhe.train(model, **place, **toy_files, embeddings=False, epochs=2, until="weights")
        source = write(tmp_path / "source", lines)
        translated = cli("translate", model, "--cluster", cluster.address, "--keys", keys, "-i", source)
        worker = psutil.Process(cluster.workers[0].pid)
        wait_for(lambda: not any(map(is_running, worker.children(recursive=True))), 60)
    assert translated.stdout.splitlines() == sinuhe.load(model).translate(lines)
    assert all(
        ModelDirectory(model).identity(it) == ModelDirectory(toy_model).identity(it)
        for it in ("extract", "lm")
    )
    assert list((tmp_path / "worker0" / "cache").glob("models/*/weights/weights.npy"))
