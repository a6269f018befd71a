import hashlib
import json
import os
import resource
import signal
import subprocess
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
from scipy.optimize import minimize

from network_helpers import (
    NEVER_CONVERGED,
    SLOW,
    clients,
    command,
    each_batch_once,
    in_background,
    is_running,
    serving,
    status_of,
    surviving_updates,
    train_here,
    trained,
    untrained_copy,
    wait_for,
    workers_of,
)
from sinuhe.cluster.processes import Child
from sinuhe.model.lattice import DENSE_FEATURES
from sinuhe.model.local_steps import DENSE_PACE
from sinuhe.model.objective import Objective
from sinuhe.model.training_set import TrainingSet
from sinuhe.storage.directory import ModelDirectory, write_manifest
from sinuhe.storage.metrics import read_epochs
from sinuhe.wire.coding import encode_ids, encode_values
from sinuhe.wire.keys import Security
from sinuhe.wire.messages import Refusal

IDS, CHANGE = encode_ids(np.arange(5)), encode_values(np.ones(5), np.ones(5))


@pytest.fixture
def untrained(toy_model, tmp_path):
    return untrained_copy(toy_model, tmp_path / "model")


def shard(folder, place, first, *options):
    arguments = [folder, "--shard", place, "--join", first, "--wait", SLOW, *options]
    return Child("A shard", "sinuhe_server", list(map(str, arguments)))


def weights_in(root):
    return ModelDirectory(root).load_array("weights/weights")


def test_sgd_nears_the_optimum_of_lbfgs(toy_model, tmp_path):
    root = untrained_copy(toy_model, tmp_path / "model", epochs=40, batch_size=8)
    directory = trained(root, *NEVER_CONVERGED)
    corpus, objective = TrainingSet(directory), Objective(directory)
    batch = objective.prepare(corpus.examples(corpus.train_rows))
    precision = np.where(batch.ids < DENSE_FEATURES, 1 / DENSE_PACE, 1)

    def loss(weights):
        log_likelihood, gradient = objective.evaluate(batch, weights.astype(np.float32))
        return precision @ weights**2 / 2 - log_likelihood, precision * weights + gradient

    start = np.zeros(len(batch.ids))
    least = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150}).fun
    reached = loss(weights_in(root)[batch.ids].astype(float))[0]
    assert -1e-3 < (reached - least) / (loss(start)[0] - least) < 0.02


def test_the_manual_route(untrained, toy_model, tmp_path, cli):
    keys = tmp_path / "keys"
    assert cli("keygen", keys).returncode == 0
    with serving(untrained, "--exit-when-trained", security=Security(keys)) as server:
        place = ("--server", server.address, "--keys", keys)
        pairs = len(TrainingSet(ModelDirectory(untrained)).train_rows)
        assert f"0 of {pairs} sentences" in cli("status", *place).stdout
        assert "being trained by another process" in cli("train", untrained).stderr
        assert command("sinuhe-client", "train", *place, "--cache", tmp_path / "cache").wait(SLOW) == 0
        assert server.child.process.wait(SLOW) == 0
    assert cli("train", untrained, "--workers", 1).returncode == 0
    (tmp_path / "input").write_text("Der Hund findet das Buch.\n")
    assert cli("translate", untrained, "-i", tmp_path / "input").stdout == "The dog finds the book.\n"
    assert not (untrained / "checkpoint").exists()

    scores = [epoch["held_out_log_likelihood"] for epoch in read_epochs(untrained)]
    assert scores == ModelDirectory(untrained).report("weights")["held_out_log_likelihoods"]
    assert scores[0] < max(scores) < 0
    assert cli("plot", untrained, "-o", tmp_path / "curve.svg").returncode == 0
    assert "Held out, after the epoch" in (tmp_path / "curve.svg").read_text()
    assert cli("plot", untrained, "-o", tmp_path / "curve.txt").returncode == 2


def test_three_shards_give_the_weights_of_one_server(toy_model, tmp_path):
    settings = {"prior": "scaled-gaussian", "epochs": 2}
    whole, split = (untrained_copy(toy_model, tmp_path / name, **settings) for name in ("whole", "split"))
    trained(whole)
    with (
        serving(split, "--shard", "1/3") as server,
        shard(tmp_path / "second", "2/3", server.address) as second,
    ):
        wait_for(lambda: status_of(server)["missing_shards"] == [3])
        with shard(tmp_path / "third", "3/3", server.address) as third:
            train_here(server, split)
            assert second.process.wait(SLOW) == third.process.wait(SLOW) == 0
    assert weights_in(whole).any()
    np.testing.assert_allclose(weights_in(split), weights_in(whole), atol=1e-5)


def test_faults_lose_nothing(toy_model, tmp_path, cli):
    root = untrained_copy(toy_model, tmp_path / "model", batch_size=16, epochs=10_000)
    audits = [tmp_path / "first.audit", tmp_path / "second.audit"]
    options = ("--shard", "1/2", "--audit", audits[0], "--checkpoint-seconds", 0.02, *NEVER_CONVERGED)

    def go_on():
        written = len(audits[0].read_text().split("\n")) if audits[0].exists() else 0
        wait_for(lambda: audits[0].exists() and len(audits[0].read_text().split("\n")) > written + 30)

    with ExitStack() as stack:
        server = stack.enter_context(serving(root, *options))
        second_shard = (tmp_path / "second", "2/2", server.address, "--audit", audits[1])
        second = stack.enter_context(shard(*second_shard))
        client = stack.enter_context(clients("train", server.address, tmp_path / "cache"))
        go_on()
        (sleeper,) = workers_of(client)
        sleeper.suspend()
        helper = in_background(train_here, server, root)
        paused_in = status_of(server)["epoch"]
        wait_for(lambda: status_of(server)["epoch"] > paused_in)  # which takes the sleeper's batches
        sleeper.resume()
        go_on()
        sleeper.kill()
        second.process.kill()
        second.process.wait()
        second = stack.enter_context(shard(*second_shard))
        go_on()
        status = json.loads(cli("status", "--server", server.address, "--json").stdout)
        assert status["clients"] and status["seconds_left_at_most"] > 0 and status["max_staleness"] < 2000
        assert "updates on average" in cli("status", "--server", server.address).stdout
        server.child.process.kill()
        server.child.process.wait()
        epochs = max(update.epoch for update in surviving_updates(audits[0])) + 2
        stack.enter_context(serving(root, *options, "--epochs", epochs, bind=server.address))
        assert client.process.wait(SLOW) == second.process.wait(SLOW) == 0
        helper.join(SLOW)
    assert all(each_batch_once(surviving_updates(audit), epochs) for audit in audits)
    calm = trained(untrained_copy(root, tmp_path / "calm", epochs=epochs), *NEVER_CONVERGED)
    scores = [it.report("weights")["held_out_log_likelihoods"][-1] for it in (ModelDirectory(root), calm)]
    assert scores[0] == pytest.approx(scores[1], rel=0.15)  # only 15 pairs are held out


def test_a_change_counts_once_and_a_stale_one_not_at_all(untrained):
    with serving(untrained, "--max-staleness", 2) as server:
        ask = server.connection.ask
        generation = ask("enrol", client="c").name("generation")

        def push(batch):
            fields = {"generation": generation, "epoch": 1, "batch": batch, "steps": 0}
            outcome = ask("push", IDS + CHANGE, **fields).name("outcome")
            return outcome, ask("pull", IDS, generation=generation).arrays[0].tolist()

        (applied, weights), again = push(0), push(0)
        assert applied == "applied" and again == ("repeated", weights)
        assert push(1)[0] == "applied"
        applied, weights = push(2)
        assert applied == "applied" and push(3) == ("stale", weights)
        lease = {"client": "c", "epoch": 1, "holding": [], "wanted": 0, "cpu_seconds": 0.0}
        with pytest.raises(Refusal, match="its change never came"):
            ask("lease", generation=generation, done=[3], scores=[-1.0], **lease)


def test_clients_are_admitted_gradually_and_a_leaver_gives_back_its_work(untrained):
    with serving(untrained, "--lease-seconds", SLOW) as server:
        ask = server.connection.ask
        fields = {"generation": ask("enrol", client="a").name("generation"), "epoch": 1, "cpu_seconds": 0.0}

        def lease(client):
            reply = ask("lease", client=client, done=[], scores=[], holding=[], wanted=1, **fields)
            return reply.list_of("batches", int)

        assert list(map(lease, "abcde")) == [[0], [1], [2], [3], []]
        ask("leave", clients=["b"])
        assert lease("e") == [1]


def test_a_checkpoint_of_the_first_release_keeps_its_batches(toy_model, tmp_path):
    """Each was one minibatch, and its progress.json had no word for that."""
    root, audit = untrained_copy(toy_model, tmp_path / "model", batch_size=8, epochs=2), tmp_path / "audit"
    manifest = ModelDirectory(root).manifest
    manifest["settings"].pop("lm_prune")  # which came later
    write_manifest(root, manifest)
    with serving(root, "--checkpoint-seconds", 0, "--workers", 100, "--audit", audit) as server:
        generation = server.connection.ask("enrol", client="c").name("generation")
        server.connection.ask("push", IDS + CHANGE, generation=generation, epoch=1, batch=90, steps=0)
        wait_for(lambda: status_of(server)["checkpoint"] == 1)
    path = root / "checkpoint" / "progress.json"
    progress = json.loads(path.read_text())
    assert progress.pop("batches") > 90
    run = json.dumps([ModelDirectory(root).identity("extract"), manifest["settings"]], sort_keys=True)
    path.write_text(json.dumps(progress | {"run": hashlib.sha256(run.encode()).hexdigest()}))
    trained(root, "--audit", audit)
    assert surviving_updates(audit)[0].batch == 90 and each_batch_once(surviving_updates(audit), 2)


def test_a_full_disk_and_an_altered_checkpoint(untrained, toy_model):
    with serving(untrained, "--checkpoint-seconds", 0) as server:
        ask = server.connection.ask
        fields = {"generation": ask("enrol", client="c").name("generation"), "epoch": 1, "steps": 0}
        ask("push", IDS + CHANGE, batch=0, **fields)
        wait_for(lambda: status_of(server)["checkpoint"] == 1)
        resource.prlimit(server.child.process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        server.connection.send("push", IDS + CHANGE, batch=1, **fields)
        assert server.child.process.wait(SLOW) == 1
        assert "is full" in str(server.child.failure())

    saved = untrained / "checkpoint" / "shard-1-of-1.b"
    content = saved.read_bytes()
    saved.write_bytes(content[:-1])
    with command("sinuhe-server", untrained, "--bind=127.0.0.1:0", stderr=subprocess.PIPE) as refusing:
        assert f"{saved} is missing or altered" in refusing.stderr.read() and refusing.wait() == 2
    saved.write_bytes(content)
    with serving(untrained) as server:
        assert status_of(server)["checkpoint"] == 1
        train_here(server, untrained)
    assert ModelDirectory(untrained).has("weights")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_train_leaves_no_process_behind(toy_model, tmp_path, cli, ending):
    root = untrained_copy(toy_model, tmp_path / "model", epochs=2)
    restore_ctrl_c = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with command(
        "sinuhe", "train", root, "--workers", 1, stderr=subprocess.PIPE, preexec_fn=restore_ctrl_c
    ) as run:
        family = wait_for(lambda: len(found := psutil.Process(run.pid).children(True)) >= 3 and found)
        run.send_signal(ending)
        assert "Traceback" not in run.stderr.read()
    wait_for(lambda: not any(map(is_running, family)), 60)
    if ending == signal.SIGKILL:
        before = psutil.Process(os.getpid()).children(True)
        assert cli("train", root, "--workers", 1, "--until", "weights").returncode == 0
        assert set(psutil.Process(os.getpid()).children(True)) <= set(before)
        assert ModelDirectory(root).report("weights")["epochs"] == 2
