import unicodedata

import sinuhe
from corpus_helpers import prepared
from sinuhe.corpus.memory import TranslationMemory
from sinuhe.storage.directory import ModelDirectory


def memory_of(folder, pairs, **files):
    sources, targets = map(list, zip(*pairs, strict=True))
    return TranslationMemory.load(prepared(folder, sources, targets, tokenized=True, **files))


def test_every_training_pair_is_there_even_if_held_out_or_too_long(tmp_path):
    pairs = [(f"satz {n}", f" Sentence  {n}\u00a0!") for n in range(256)] + [("lang " * 150, "long")]
    memory = memory_of(tmp_path, pairs)
    assert [memory.lookup(source) for source, _ in pairs] == [target for _, target in pairs]
    assert [memory.lookup(text) for text in ("satz 256", "Satz 1", "satz", "", "\udc80")] == [None] * 5


def test_a_given_dev_set_and_empty_sides_are_not_remembered(tmp_path):
    pairs = [("a", "x"), ("b", " "), ("", "y")]
    memory = memory_of(tmp_path, pairs, dev_source=["c"], dev_target=["z"])
    assert [memory.lookup(text) for text in ("a", "b", "", "c")] == ["x", None, None, None]


def test_sources_match_as_clean_text(tmp_path):
    memory = memory_of(tmp_path, [("Tür  öffnen ", "Open door")])
    for text in (
        "Tür öffnen",
        unicodedata.normalize("NFD", "Tür öffnen"),
        " Tür\u00a0öffnen\n",
        "Tür\töffnen",
    ):
        assert memory.lookup(text) == "Open door"


def test_the_most_frequent_translation_wins_and_then_the_first(tmp_path):
    pairs = [("a", "rare"), ("b", "first"), ("a", "usual"), ("b", "second"), ("a ", "usual"), ("b", "third")]
    memory = memory_of(tmp_path, pairs)
    assert (memory.lookup("a"), memory.lookup("b"), memory.lookup("a", "menu")) == ("usual", "first", "usual")


def memory_of_catalogue(folder, entries):
    path = folder / "a.po"
    path.write_text(
        'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n' + "\n\n".join(entries)
    )
    model = sinuhe.train(
        folder / "model", source_language="en", target_language="de", corpus=path, until="prepare", workers=1
    )
    return TranslationMemory.load(ModelDirectory(model))


def test_a_message_with_no_context_is_not_outvoted_by_its_twins(tmp_path):
    twins = [f'msgctxt "{context}"\nmsgid "Open"\nmsgstr "Offen"' for context in "ab"]
    memory = memory_of_catalogue(tmp_path, [*twins, 'msgid "Open"\nmsgstr "Öffnen"'])
    assert (memory.lookup("Open"), memory.lookup("Open", "a")) == ("Öffnen", "Offen")


def test_a_translation_has_the_line_breaks_of_the_source_that_is_asked_for(tmp_path):
    entries = [r'msgid "It failed.\nTry again."' + "\n" + r'msgstr "Es ging\nschief.\nNoch einmal."']
    memory = memory_of_catalogue(tmp_path, [*entries, 'msgid "One. Two."\nmsgstr "Eins. Dann zwei."'])
    assert memory.lookup("It failed.\nTry again.") == "Es ging\nschief.\nNoch einmal."
    assert memory.lookup("It failed. Try again.") == "Es ging schief. Noch einmal."
    assert memory.lookup("One.\nTwo.") == "Eins.\nDann zwei."
