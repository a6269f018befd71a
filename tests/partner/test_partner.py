"""The combined search, and what it lets the network write."""

import pytest

import sinuhe
from model_helpers import copy_model
from sinuhe import Options
from sinuhe.partner import proposals
from sinuhe.storage.directory import ModelDirectory
from toy_corpus import toy_pairs

PRESENT_TENSE = [pair for pair in toy_pairs(40, seed=5) if " hat " not in pair[0]]
SOURCES, REFERENCES = map(list, zip(*PRESENT_TENSE, strict=True))
HARD = [
    "Der Mann sieht %s und {name} im Garten.",
    "Die Frau kauft <b>das rote Auto</b> (ein Boot) in der Stadt:",
    'Das Kind hat 1234 "Buch" und 7 Haus gefunden?',
    "Xqzt sieht Tokyo 東京 👍",
    " ".join(f"%{number}$s Haus" for number in range(1, 16)),
    "Hund " * 70,
]


def ranked(translator, line, **options):
    return translator.translate_batch([line], Options(memory=False, **options))[0]


def test_it_translates_unseen_sentences_in_any_batch(translator):
    assert translator.translate(SOURCES, memory=False) == REFERENCES
    assert [ranked(translator, line)[0].text for line in SOURCES[:3]] == REFERENCES[:3]


def test_an_nbest_list_starts_with_the_best_and_adds_up(translator, neural):
    weights = ModelDirectory(neural).load_json("tune/weights")["beam"]
    for line in ("Die Katze hat das neue Boot im Garten gemalt und öffnet ein Buch.", *HARD[:2]):
        nbest = ranked(translator, line, nbest=20)
        assert nbest[0].text == ranked(translator, line)[0].text
        assert len({each.text for each in nbest}) > 8
        assert [each.score for each in nbest] == sorted((each.score for each in nbest), reverse=True)
        for each in nbest:
            assert each.features["transformer"] < 0
            assert each.score == pytest.approx(
                sum(weights[name] * value for name, value in each.features.items())
            )


@pytest.mark.parametrize("line", HARD)
def test_every_translation_is_faithful(translator, line):
    for each in ranked(translator, line, nbest=12):
        assert [
            finding for finding in translator.check(line, each.text) if finding.kind != "untranslated"
        ] == []


def test_details_take_no_second_search_and_equal_those_of_one(translator, monkeypatch):
    lines, searches = ["Die Katze öffnet ein Buch.", "Der Mann sieht %s im Garten."], []
    apart = [ranked(translator, line, details=True, nbest=2)[0] for line in lines]
    search = proposals.beam_search
    monkeypatch.setattr(proposals, "beam_search", lambda *given: searches.append(given) or search(*given))
    together = translator.translate_batch(lines, Options(memory=False, details=True))
    assert len(searches) == 1
    for (one,), other in zip(together, apart, strict=True):
        assert (one.text, one.confidence) == (other.text, pytest.approx(other.confidence, abs=1e-3))


def test_a_short_or_odd_input_gets_no_sentence(translator):
    lines = ["Hund", "Xqzt", "...", "7", "der", "rote Boot"]
    assert translator.translate(lines, memory=False) == ["Dog", "Xqzt", "...", "7", "the", "red boat"]


def test_the_networks_own_translation_has_links_confidence_and_an_explanation(translator, proposed):
    line = "Die Katze kauft %s das rote Fahrrad im Garten."
    best = proposed(line, "in the garden the cat buys the bicycle red #4 .", details=True)
    assert best.text == "In the garden the cat buys the bicycle red %s."
    assert best.features["unlisted"] == 1
    links = {best.text[slice(*word.span)]: line[slice(*word.sources[0])] for word in best.words}
    assert {"garden": "Garten", "cat": "Katze", "red": "rote", "%s": "%s", ".": "."}.items() <= links.items()
    assert all(0 < word.confidence <= 1 for word in best.words)
    assert "transformer" in {choice.kind for choice in translator.explain(line).sentences[0].choices}


@pytest.mark.parametrize(
    ("text", "is_taken"),
    [
        ("in the garden the old farmer sees #4 the red house #5 .", True),
        ("in the garden the old farmer sees #5 the red house #4 .", False),  # placeholders swapped
        ("in the garden the old farmer sees #4 the red house .", False),  # one lost
        ("in the garden the old farmer sees #4 the red house #5 #5 .", False),
        ("in the garden the old farmer sees #4 the house #5 .", False),  # a word lost
        ("in the garden the old farmer sees #4 the big red house #5 .", False),  # a word invented
        ("in the garden the old farmer sees #4 the red house #5 house .", False),
        ("in the in the garden the old farmer sees #4 red house #5 .", False),  # a loop
        ("in the garden the old farmer sees #4 the red house #5", False),
    ],
)
def test_an_unfaithful_proposal_is_refused(proposed, text, is_taken):
    best = proposed("Der alte Bauer sieht %s das rote Haus %d im Garten.", text, features=True)
    assert best.text.startswith("In the") == is_taken


def test_a_sign_that_the_lead_takes_over_stays(translator, proposed):
    line, lead = "Der Mann sieht das Haus - Schiff im Garten.", "The man sees the house - ship in the garden."
    assert proposed(line, "in the garden the man sees the house - ship .").text.startswith("In the")
    assert proposed(line, "in the garden the man sees the house ship .").text == lead
    # Nor may the network pick one of the list that lacks it.
    assert lead.replace(" -", "") in [each.text for each in ranked(translator, line, nbest=20)]
    assert proposed(line, "the man sees the house ship in the garden .").text == lead


def test_the_glossary_holds_in_the_networks_translation(proposed):
    line, glossary = "Der alte Bauer kauft das rote Auto im Garten.", {"rote Auto": "Red Racer 3"}
    taken = proposed(line, "in the garden the old farmer buys the #4 .", glossary=glossary)
    assert taken.text == "In the garden the old farmer buys the Red Racer 3."
    refused = proposed(line, "in the garden the old farmer buys the red car .", glossary=glossary)
    assert refused.text == "The old farmer buys the Red Racer 3 in the garden."


def test_the_network_only_places_what_the_model_has_learnt_without_it(proposed, neural, tmp_path):
    model = copy_model(neural, tmp_path / "model")
    pairs = [(de.replace("Boot", "Floß"), en.replace("boat", "raft")) for de, en in toy_pairs(60, 8)]
    sources, targets = zip(*(pair for pair in pairs if "Floß" in pair[0]), strict=True)
    sinuhe.update(model, source=sources, target=targets)
    updated = sinuhe.load(model)
    for word, translation in (("Floß", "raft"), ("Iglu", "snow hut")):
        line = f"Der alte Bauer kauft das {word} im Garten."
        taken = proposed(line, "in the garden the old farmer buys the #4 .", updated)
        assert taken.text == f"In the garden the old farmer buys the {translation}."


def test_a_close_match_is_not_overruled(proposed):
    source, target = next(
        pair for pair in toy_pairs(800) if pair[0].endswith("im Garten.") and len(pair[0].split()) == 9
    )
    line, fronted = (
        source.replace(".", "!"),
        "in the garden " + target.lower().replace("in the garden.", "#4"),
    )
    assert proposed(line, fronted).text.startswith("In the garden")
    assert proposed(line, fronted, memory=True).text == target.replace(".", "!")
