"""--no-memory is for people who may not read the corpus."""

from urllib.parse import urlsplit

import pytest

import sinuhe
from model_helpers import copy_model
from sinuhe.storage.suggestions import Suggestions
from sinuhe.web.backend import local_backend
from toy_corpus import toy_pairs
from web_helpers import GERMAN, PAIR, file_form, paths, send, served

TRAINED = toy_pairs(1)[0][0]
ADDED = "Der alte Bauer malt das große Fenster in der Stadt.", "Classified: the old farmer paints nothing."
STORED = [TRAINED, ADDED[0], GERMAN]
NEAR = [text.replace(" ", " heute ", 1) for text in STORED]
TEXTS = [*STORED, *NEAR, " ".join(STORED)]


@pytest.fixture(scope="module")
def model(toy_model, tmp_path_factory):
    root = copy_model(toy_model, tmp_path_factory.mktemp("no-memory") / "model")
    sinuhe.update(root, source=[ADDED[0]], target=[ADDED[1]])
    translator = sinuhe.load(root)
    translator.teach(GERMAN, "The dog sees a house. Secret! Tell nobody.")
    Suggestions(root, translator.settings).add("Das Boot.", "Suggested secret.", "The boat.")
    return root


@pytest.fixture(scope="module")
def bare(model):
    """It holds no sentence, so whatever it answers reveals none."""
    sinuhe.pack(model, pack := model.with_name("bare.sinuhe"), corpus=False)
    return pack


def all_answers(model, memory):
    """Of every route, to each shape of request that any takes."""
    blanks, asked = [""] * len(TEXTS), {"memory": True, "alternatives": 3}
    catalogue = "".join(f'msgctxt "a"\nmsgid "{text}"\nmsgstr ""\n\n' for text in TEXTS)
    requests = [
        ({"q": TEXTS, **asked, **PAIR},),
        ({"source": TEXTS, "target": TEXTS, "context": blanks, "plural": blanks, **asked},),
        file_form("a.txt", "\n".join(TEXTS)),
        file_form("a.po", catalogue),
    ]
    options = sinuhe.Options(memory=memory, glossary={"Haus": "mansion"})
    with local_backend(model, options, 1) as backend, served(backend, memory=memory) as url:
        answers = [send(url, path, *request)[1] for path in paths(backend) for request in requests]
        answers += [send(url, "/translate?langpair=de|en", {"q": text})[1] for text in TEXTS]
        return [
            send(url, urlsplit(each["translatedFileUrl"]).path, method="GET")[1]
            if "translatedFileUrl" in str(each)
            else each
            for each in answers
        ]


def test_every_route_answers_as_for_a_model_that_holds_no_sentence(model, bare):
    shown, hidden = str(all_answers(model, memory=True)), all_answers(model, memory=False)
    assert hidden == all_answers(bare, memory=False)
    assert "'drafts': [{" in str(hidden) and "'sentences': [{" in str(hidden)
    marks = "'origin': 'memory'", "'origin': 'taught'", "'match': {"
    for stored in ("Suggested secret", "Tell nobody", *marks):
        assert stored in shown and stored not in str(hidden)


def test_near_matches_and_explanations_are_withheld(model, bare):
    whole, sentenceless = sinuhe.load(model), sinuhe.load(bare)
    matches = [best.match for (best,) in whole.translate_batch(NEAR, sinuhe.Options(details=True))]
    assert [(match.source, match.origin) for match in matches] == [
        *zip(STORED, ["memory", "memory", "taught"], strict=True)
    ]
    options = sinuhe.Options(memory=False, details=True, nbest=3)
    results = whole.translate_batch(TEXTS, options)
    assert results == sentenceless.translate_batch(TEXTS, options)
    assert not any(each.match for nbest in results for each in nbest)
    for text in TEXTS:
        assert whole.explain(text, memory=False) == sentenceless.explain(text, memory=False)
        assert whole.explain(text, memory=False) != whole.explain(text)
