import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

import sinuhe
from corpus_helpers import write
from model_helpers import copy_model
from network_helpers import (
    NEVER_CONVERGED,
    SLOW,
    clients,
    in_background,
    serving,
    status_of,
    train_here,
    untrained_copy,
    wait_for,
    workers_of,
)
from sinuhe import InputError, Options, RemoteTranslator, SinuheError
from sinuhe.storage.directory import ModelDirectory
from toy_corpus import toy_pairs

LINES = [f"{source} {number}" if number % 9 else "" for number, (source, _) in enumerate(toy_pairs(600, 1))]
# Python imports this in each worker, which then dies as it would of a fault in a kernel.
CRASH_ON_POISON = """
import json, os
def loads(content, loads=json.loads, **options):
    if isinstance(content, bytes) and b"Giftpilz" in content:
        os.kill(os.getpid(), 9)
    return loads(content, **options)
json.loads = loads
"""


@contextmanager
def service_of(root, folder, *options, workers=1):
    with (
        serving(root, *options) as server,
        clients("predict", server.address, folder / "cache", workers) as client,
        RemoteTranslator(server.address, wait=SLOW, patience=SLOW) as remote,
    ):
        yield SimpleNamespace(server=server, client=client, remote=remote, root=root)


@pytest.fixture(scope="module")
def service(toy_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    (folder / "sitecustomize.py").write_text(CRASH_ON_POISON)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder), os.pathsep)
        root = copy_model(toy_model, folder / "model")
        with service_of(root, folder, "--lease-seconds", 2, workers=2) as service:
            patch.undo()
            yield service


@pytest.fixture(scope="module")
def local(toy_model):
    return sinuhe.load(toy_model)


def texts(results):
    return [nbest[0].text for nbest in results]


def test_threads_get_what_a_local_model_gives(service, local):
    choices = [
        Options(),
        Options("vanilla"),
        Options(nbest=3),
        Options(details=True, glossary={"Hund": "hound"}),
    ]
    jobs = [(LINES[number : 2 * number], choices[number % 4]) for number in range(32)]
    with ThreadPoolExecutor(16) as threads:
        results = list(threads.map(lambda job: service.remote.translate_batch(*job), jobs))
    assert results == [local.translate_batch(*job) for job in jobs]


def test_placeholders_and_findings_pass_through_predict_clients(service):
    options = Options(placeholders=[r"@\(\w+\)"])
    [[translation]] = service.remote.translate_batch(["Der Hund sieht @(Haus) und -5 Xyzzy."], options)
    assert "@(Haus)" in translation.text and "-5" in translation.text
    assert [finding.kind for finding in translation.findings] == ["untranslated"]


def test_the_commands_take_a_server(service, local, tmp_path, cli):
    source, place = write(tmp_path / "source", LINES[:40]), ("--server", service.server.address)
    output = cli("translate", *place, "-i", source).stdout.splitlines()
    assert output == local.translate(LINES[:40])
    scored = cli(
        "evaluate", *place, "--source", source, "--reference", write(tmp_path / "ref", output), "--json"
    )
    assert json.loads(scored.stdout)["bleu"] == pytest.approx(100)
    assert "de to en, trained" in cli("status", *place).stdout
    with pytest.raises(InputError, match=r"Line 2: .*1 MB"):
        service.remote.translate_batch(["Hund", "a" * 2_000_000], Options())


def test_a_correction_is_used_at_once(service, cli):
    def translation():
        return texts(service.remote.translate_batch(["Der Hund bellt."] * 100, Options()))

    before = translation()
    assert cli("teach", service.root, "Der Hund bellt.", "The hound is barking.").returncode == 0
    assert translation() == ["The hound is barking."] * 100 != before
    assert cli("teach", service.root, "--remove", "Der Hund bellt.").returncode == 0
    assert translation() == before


def test_every_line_comes_once_and_in_order_through_faults(service, local):
    wait_for(lambda: len(status_of(service.server)["clients"]) == 2)
    sleeper, victim = workers_of(service.client)

    def restart_server():
        service.server.child.process.kill()
        service.server.child.process.wait()
        service.server.keep_alive()

    faults = {10: sleeper.suspend, 200: sleeper.resume, 300: restart_server, 450: victim.kill}
    allowed, results = threading.Semaphore(120), []

    def source():  # stays a little ahead of the results, so that each fault meets unfinished work
        return (line for line in LINES if allowed.acquire(timeout=SLOW))

    for number, nbest in enumerate(service.remote.translate_stream(source(), Options())):
        results.append(nbest)
        faults.get(number, lambda: None)()
        allowed.release()
    assert texts(results) == local.translate(LINES)


def test_a_sentence_that_crashes_its_worker_is_left_as_it_is(service, local, caplog):
    lines = [*LINES[:3], "Ein Giftpilz.", *LINES[3:6]]
    expected = local.translate(lines)
    expected[3] = lines[3]
    assert texts(service.remote.translate_batch(lines, Options())) == expected
    assert "Line 4 keeps crashing" in caplog.text


def test_predict_clients_follow_training(toy_model, tmp_path):
    root, lines = untrained_copy(toy_model, tmp_path / "model", epochs=10_000), LINES[1:9]
    with service_of(root, tmp_path, *NEVER_CONVERGED) as service:

        def translations():
            return service.remote.translate_batch(lines, Options("vanilla", memory=False))

        untrained, trainer = translations(), in_background(train_here, service.server, root)
        wait_for(lambda: status_of(service.server)["checkpoint"])
        assert translations() != untrained
        assert status_of(service.server)["state"] == "training"
        service.server.child.stop()
        with serving(root, "--epochs", 1, bind=service.server.address):
            trainer.join(SLOW)
            assert ModelDirectory(root).has("weights")
            assert translations() == sinuhe.load(root).translate_batch(
                lines, Options("vanilla", memory=False)
            )


def test_a_server_without_predict_clients_is_reported(toy_model):
    with (
        serving(toy_model) as server,
        RemoteTranslator(server.address, wait=SLOW, patience=2) as remote,
        pytest.raises(SinuheError, match=r"sinuhe-client predict --server|has not answered"),
    ):
        remote.translate_batch(["Hund"], Options())
