from types import SimpleNamespace

import pytest

import sinuhe
from model_helpers import copy_model
from sinuhe.web.languages import Language
from sinuhe.web.routing import detected_route
from web_helpers import ENGLISH, GERMAN, file_form, send, served_model, translate


@pytest.fixture(scope="module")
def url(toy_model, reverse_model):
    with served_model(toy_model, reverse_model) as url:
        yield url


def test_each_pair_has_its_model(url):
    assert translate(url, GERMAN)["translatedText"] == ENGLISH
    assert translate(url, ENGLISH, source="en", target="de")["translatedText"].startswith(GERMAN[:-1])
    assert send(url, "/languages", method="GET")[1] == [
        {"code": "de", "name": "German", "targets": ["en"]},
        {"code": "en", "name": "English", "targets": ["de"]},
    ]
    settings = send(url, "/frontend/settings", method="GET")[1]
    assert [each["id"] for each in settings["models"]] == ["de-en", "en-de"]
    assert {".po", ".docx", ".txt"} <= set(settings["supportedFilesFormat"])
    assert send(url, "/health", method="GET")[:2] == (200, {"status": "ok"})


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Hund", "de"),
        ("dog", "en"),
        ("Gartenfenster", "de"),  # words that neither model has seen
        ("painting", "en"),
        ("_DER HUND", "de"),
        ('<a href="the-dog-sees-the-house">%(the_house)s Katze</a> https://the.city/in/the/garden', "de"),
    ],
)
def test_the_language_is_detected(url, text, language):
    best = send(url, "/detect", {"q": text})[1][0]
    assert best["language"] == language
    assert best["confidence"] > 50


@pytest.mark.parametrize("text", ["", "42 %s", "Собака видит дом."])
def test_no_served_language_has_no_confidence(url, text):
    (only,) = send(url, "/detect", {"q": text})[1]
    assert only["confidence"] == 0


def test_auto_routes_each_text_and_keeps_one_in_the_target_language(url):
    german = translate(url, ENGLISH, source="en", target="de")["translatedText"]
    for target, expected in (("en", [ENGLISH, ENGLISH]), ("de", [GERMAN, german])):
        answer = translate(url, [GERMAN, ENGLISH], source="auto", target=target)
        assert answer["translatedText"] == expected
        assert [each["language"] for each in answer["detectedLanguage"]] == ["de", "en"]


def test_a_file_is_detected_by_its_text_and_not_by_its_keys(url):
    catalogue = f'{{"the dog sees the house in the garden": "{GERMAN}"}}'
    assert send(url, "/translate_file", *file_form("a.json", catalogue, source="auto"))[0] == 200
    status, answer, _ = send(url, "/translate_file", *file_form("a.txt", ENGLISH, source="auto"))
    assert (status, answer["error"][:23]) == (400, "a.txt is in en already.")


def test_a_doubtful_text_is_translated_and_a_sure_one_without_a_pair_is_refused():
    french, dutch = (SimpleNamespace(source=Language.of(it), target=Language.of("en")) for it in ("fr", "nl"))
    assert detected_route({"de": 0.7, "nl": 0.2, "fr": 0.1}, [french, dutch], "en") == (dutch, "nl", 0.2)
    with pytest.raises(sinuhe.InputError, match="in de, which is not translated to en"):
        detected_route({"de": 0.999, "nl": 0.001, "fr": 0.0}, [french, dutch], "en")


def test_a_second_model_of_a_pair_is_asked_for_by_its_id(toy_model, tmp_path):
    other = copy_model(toy_model, tmp_path / "other")
    sinuhe.load(other).teach(GERMAN, "A hound!")
    with served_model(toy_model, other) as url:
        assert translate(url, GERMAN, source="auto")["translatedText"] == ENGLISH
        assert translate(url, GERMAN, model="de-en/other")["translatedText"] == "A hound!"
