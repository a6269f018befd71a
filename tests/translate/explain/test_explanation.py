"""Alignments, confidence and explanations."""

import json
import unicodedata
from dataclasses import replace
from itertools import pairwise

import pytest

import sinuhe
from corpus_helpers import write
from sinuhe import Options, Translation
from toy_corpus import toy_pairs

MODES = ("beam", "vanilla")


@pytest.fixture(scope="module")
def translator(toy_model):
    return sinuhe.load(toy_model)


def detailed(translator, source, **options):
    return translator.translate_batch([source], Options(details=True, **options))[0][0]


def aligned(translation, source):
    return {
        (translation.text[slice(*word.span)], unicodedata.normalize("NFC", source[slice(*span)]))
        for word in translation.words
        for span in word.sources
    }


@pytest.mark.parametrize("mode", MODES)
def test_spans_point_into_the_callers_own_text(translator, mode):
    source = unicodedata.normalize("NFD", " 👍 Ein  kleines <b>Mädchen</b>\n\nDer &Hund kauft das Buch. %s")
    translation = detailed(translator, source, mode=mode, memory=False)
    assert translation.text == translator.translate(source, mode=mode, memory=False)
    expected = {("👍", "👍"), ("girl", "Mädchen"), ("&dog", "&Hund"), ("buys", "kauft"), ("%s", "%s")}
    assert expected <= aligned(translation, source)
    edges = [edge for phrase in translation.phrases for edge in phrase.target]
    assert edges == sorted(edges)
    for word in translation.words:
        (phrase,) = [each for each in translation.phrases if each.target[0] <= word.span[0] < each.target[1]]
        assert all(phrase.source[0] <= start < end <= phrase.source[1] for start, end in word.sources)
    assert Translation.from_json(json.loads(json.dumps(translation.to_json()))) == translation


def test_a_segment_from_the_memory_is_aligned_and_certain(translator):
    source = next(source for source, _ in toy_pairs(800) if "Hund" in source)
    translation = detailed(translator, " " + source)
    assert (translation.origin, translation.confidence) == ("memory", 1.0)
    assert ("dog", "Hund") in aligned(translation, " " + source)


def test_an_unknown_word_is_the_least_certain(translator):
    translation = detailed(translator, "Der Hund sieht das Xyzzy.")
    least = min(translation.words, key=lambda word: word.confidence)
    assert "Xyzzy" in {
        source for _, source in aligned(replace(translation, words=[least]), "Der Hund sieht das Xyzzy.")
    }
    assert least.confidence < 0.5 < detailed(translator, "Der Hund sieht das Haus").confidence


def test_alternatives_are_ready_to_replace_their_phrase(toy_copy):
    translator = sinuhe.load(toy_copy)
    translator.teach("der Hund sieht", "the hound sees")
    (phrase,) = detailed(translator, "HUND").phrases
    assert phrase.alternatives[0].text == "DOG" and 0 < phrase.alternatives[0].probability <= 1
    assert detailed(translator, "&Hund").phrases[0].alternatives == ()


@pytest.mark.parametrize("mode", MODES)
def test_an_explanation_accounts_for_every_word_and_for_the_score(translator, mode):
    source = "Der alte Bauer sieht das rote Haus in der Stadt %s Boot"
    explanation = translator.explain(source, mode=mode, glossary={"Boot": "ship"})
    (sentence,) = explanation.sentences
    assert {at for choice in sentence.choices for at in range(*choice.span)} == set(range(12))
    assert {choice.kind for choice in sentence.choices} == {"biphrase", "markup", "glossary"}
    assert sum(each.score for each in explanation.features) == pytest.approx(explanation.score, abs=1e-3)
    assert sum(each.share for each in explanation.features) == pytest.approx(1)
    overlapping = [(last, choice) for last, choice in pairwise(sentence.choices) if choice.overlap]
    assert overlapping
    for last, choice in overlapping:
        assert all(
            choice.overlap[0] in each.source and choice.overlap[1] in each.target for each in (last, choice)
        )
        assert 0 < choice.posterior <= 1


def test_the_commands(cli, toy_model, tmp_path):
    text = cli("explain", toy_model, "Der Hund").stdout
    assert text.startswith("The dog\n") and "Hund → " in text and "language-model" in text
    assert "translation memory" in cli("explain", toy_model, toy_pairs(800)[0][0]).stdout
    assert json.loads(cli("explain", toy_model, "Der Hund", "--json").stdout)["text"] == "The dog"
    source = write(tmp_path / "in", ["Der Hund\u2028", ""])
    first, second = map(json.loads, cli("translate", toy_model, "-i", source, "--json").stdout.splitlines())
    assert [word["sources"] for word in first["words"]] == [[[0, 3]], [[4, 8]]]
    assert (second["line"], second["text"]) == (1, "")
    assert "language-model= " in cli("translate", toy_model, "-i", source, "--nbest", 1).stdout
