"""A model is updated or swapped while it is served: from here, or through a server and predict clients."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import pytest

import sinuhe
from corpus_helpers import write
from model_helpers import copy_model
from network_helpers import SLOW, clients, serving
from sinuhe import Options
from sinuhe.web.backend import remote_backend
from toy_corpus import toy_pairs
from web_helpers import ENGLISH, GERMAN, send, served, served_model, translate, translated_file

NEW = "Der Lehrer sieht das Zebra im Garten.", "The teacher sees the okapi in the garden."
NEAR = "Der Lehrer kauft das Zebra im Garten.", "The teacher buys the okapi in the garden."
CATALOGUE = """msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: en\\n"

msgctxt "money"
msgid "Bank"
msgstr "{}"

msgctxt "park"
msgid "Bank"
msgstr "{}"

msgid "%s"
msgstr "{}"
""".replace("%s", NEW[0])


def update(model, folder):
    sinuhe.update(model, corpus=write(folder / "new.po", [CATALOGUE.format("Bank", "Bench", NEW[1])]))


def assert_follows_an_update(url, model, folder):
    assert "okapi" not in translate(url, NEAR[0])["translatedText"]
    update(model, folder)
    assert translate(url, [NEW[0], NEAR[0]])["translatedText"] == [NEW[1], NEAR[1]]
    filled = translated_file(url, "a.po", CATALOGUE.format("", "", ""))
    assert 'msgctxt "money"\nmsgid "Bank"\nmsgstr "Bank"' in filled
    assert 'msgctxt "park"\nmsgid "Bank"\nmsgstr "Bench"' in filled


@pytest.fixture(params=["directory", "pack"])
def model(request, toy_copy, tmp_path):
    if request.param == "directory":
        return toy_copy
    sinuhe.pack(toy_copy, pack := tmp_path / "toy.sinuhe")
    return pack


def test_an_update_is_used_from_the_next_request_on(model, tmp_path):
    with served_model(model) as url:
        assert_follows_an_update(url, model, tmp_path)


def test_predict_clients_follow_an_update_and_agree_with_a_local_model(model, tmp_path):
    with ExitStack() as stack:
        address = stack.enter_context(serving(model)).address
        stack.enter_context(clients("predict", address, tmp_path / "cache"))
        remote = stack.enter_context(sinuhe.RemoteTranslator(address, wait=SLOW, patience=SLOW))
        local, trained = sinuhe.load(model), [source for source, _ in toy_pairs(10)]
        lines = [*trained, *(it.replace(" ", " heute ", 1) for it in [*trained, GERMAN]), NEW[0], NEAR[0]]

        def agreed_matches():
            for options in (Options(nbest=3), Options(details=True, memory=False), Options(details=True)):
                results = remote.translate_batch(lines, options)
                assert results == local.translate_batch(lines, options)
            return {(best.match.source, best.match.origin) for (best,) in results if best.match}

        assert (trained[0], "memory") in agreed_matches()
        backend = stack.enter_context(remote_backend(address, Options(), None, False))
        assert_follows_an_update(stack.enter_context(served(backend)), model, tmp_path)
        local.teach(GERMAN, "The hound sees a house.")
        assert {(NEW[0], "memory"), (GERMAN, "taught")} <= agreed_matches()


def test_a_model_that_is_renamed_into_place_is_served(model, tmp_path):
    new = (shutil.copytree if model.is_dir() else shutil.copy)(model, tmp_path / "new")
    update(new, tmp_path)
    with served_model(model) as url:
        before = translate(url, NEAR[0])
        model.rename(tmp_path / "old")
        assert translate(url, NEAR[0], source="auto")["translatedText"] == before["translatedText"] != NEAR[1]
        new.rename(model)
        assert translate(url, NEAR[0])["translatedText"] == NEAR[1]


def test_two_models_that_were_updated_are_not_loaded_at_once(toy_copy, tmp_path, monkeypatch):
    twin, meeting, load = tmp_path / "twin", threading.Barrier(2, timeout=1), np.load

    def load_when_met(*arguments, **options):
        with suppress(threading.BrokenBarrierError):
            meeting.wait()
            meetings.append(arguments)
        return load(*arguments, **options)

    with served_model(toy_copy, shutil.copytree(toy_copy, twin)) as url, ThreadPoolExecutor(2) as users:
        update(toy_copy, tmp_path)
        shutil.copytree(toy_copy, tmp_path / "new")
        twin.rename(tmp_path / "old")
        (tmp_path / "new").rename(twin)
        meetings = []
        monkeypatch.setattr(np, "load", load_when_met)
        answers = users.map(lambda name: translate(url, NEW[0], model=f"de-en/{name}"), ["toy-copy", "twin"])
        assert list(answers) == [{"translatedText": NEW[1]}] * 2
    assert meeting.broken and not meetings


def test_a_model_that_lacks_a_file_is_reported_once_and_served_when_it_is_whole(toy_copy, tmp_path, caplog):
    update(new := shutil.copytree(toy_copy, tmp_path / "new"), tmp_path)
    late = (new / "weights/weights.npy").rename(tmp_path / "late")
    with served_model(toy_copy) as url:
        before = translate(url, NEW[0])
        toy_copy.rename(tmp_path / "old")
        new.rename(toy_copy)
        assert translate(url, NEW[0]) == translate(url, NEW[0]) == before != {"translatedText": NEW[1]}
        assert caplog.text.count("weights.npy is missing") == 1
        late.rename(toy_copy / "weights/weights.npy")
        assert translate(url, NEW[0]) == {"translatedText": NEW[1]}


def test_a_model_for_other_languages_does_not_take_its_place(toy_copy, reverse_model, tmp_path, caplog):
    with served_model(toy_copy, reverse_model) as url:
        shutil.rmtree(toy_copy.rename(tmp_path / "old"))
        copy_model(reverse_model, toy_copy)
        assert (
            translate(url, f"Heute: {GERMAN}", source="auto")["translatedText"]
            .lower()
            .endswith(ENGLISH.lower())
        )
        correction = {"model": "de-en", "source": GERMAN, "target": "A hound."}
        assert "replaced" in send(url, "/page/corrections/add", correction)[1]["error"]
    assert "the earlier model still translates. It is for other languages" in caplog.text
