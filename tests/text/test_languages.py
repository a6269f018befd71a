"""Each language's own case, spaces and word boundaries, learnt from a few pairs."""

from itertools import product

import pytest

import sinuhe
from corpus_helpers import write
from sinuhe.text.casing import Truecaser, capitalised, upper
from sinuhe.text.languages import closeness, find_sides
from sinuhe.text.tokenizer import Tokenizer


def trained(folder, languages, pairs):
    sources, targets = zip(*pairs, strict=True)
    files = {"source": write(folder / "source", sources), "target": write(folder / "target", targets)}
    settings = dict(zip(("source_language", "target_language"), languages, strict=True))
    return sinuhe.load(
        sinuhe.train(folder / "model", workers=1, embeddings=False, epochs=2, **settings, **files)
    )


def combined(form, *slots):
    """Every choice of one pair from each slot, but the last."""
    return [
        tuple(form[side].format(*(pair[side] for pair in pairs)) for side in (0, 1))
        for pairs in product(*slots)
    ][:-1]


@pytest.mark.parametrize(
    ("language", "word", "in_capitals", "as_first"),
    [
        ("tr", "iyi", "İYİ", "İyi"),
        ("tr-TR", "ılık", "ILIK", "Ilık"),
        ("el", "καλός", "ΚΑΛΟΣ", "Καλός"),
        ("el", "προϊόν", "ΠΡΟΪΟΝ", "Προϊόν"),
        ("de", "größer", "GRÖSSER", "Größer"),
        ("nl", "ijs", "IJS", "IJs"),
        ("fr", "été", "ÉTÉ", "Été"),
    ],
)
def test_case_goes_both_ways(language, word, in_capitals, as_first):
    assert (upper(word, language), capitalised(word, language)) == (in_capitals, as_first)
    truecase = Truecaser({word: 0}, [], language)
    assert truecase([in_capitals, in_capitals]) == [word, word]
    assert truecase([as_first]) == [word]


def test_french_keeps_the_corpus_s_no_break_spaces(tmp_path):
    animals = [("dog", "chien"), ("cat", "chat"), ("wolf", "loup")]
    marks = [("!", "\u202f!"), (":", "\u00a0:"), ("?", "\u202f?")]
    pairs = combined(("The {} {}{}", "Le {} {}{}"), animals, [("sleeps", "dort"), ("eats", "mange")], marks)
    translator = trained(tmp_path, ("en", "fr"), pairs)
    assert translator.translate(["The wolf eats?", "The dog eats:"], memory=False) == [
        "Le loup mange\u202f?",
        "Le chien mange\u00a0:",
    ]


@pytest.mark.parametrize(
    ("language", "words"),
    [("th", "แมว กิน ข้าว"), ("lo", "ແມວ ກິນ ປາ"), ("km", "ឆ្មា ស៊ី ត្រី"), ("my", "ကြောင် ငါး")],
)
def test_scripts_without_spaces_are_segmented(language, words):
    assert Tokenizer(language).words(words.replace(" ", "") + "%s") == [*words.split(), "%s"]


def test_thai_is_written_without_spaces(tmp_path):
    slots = [("cats", "แมว"), ("birds", "นก"), ("fish", "ปลา")], [("eat", "กิน"), ("see", "เห็น")]
    pairs = combined(("{} {} {}", "{}{}{}"), *slots, [("rice", "ข้าว"), ("eggs", "ไข่"), ("meat", "เนื้อ")])
    assert trained(tmp_path, ("en", "th"), pairs).translate("fish see meat") == "ปลาเห็นเนื้อ"


def test_a_key_in_brackets_is_a_key(tmp_path):
    verbs = [
        ("_Save", "保存{}(_S)"),
        ("_Close", "关闭{}(_C)"),
        ("_Print", "打印{}(_P)"),
        ("_Open", "打开{}(_O)"),
    ]
    nouns = [("image", "图像"), ("window", "窗口"), ("page", "页面"), ("file", "文件")]
    pairs = [(f"{verb} {noun}", form.format(word)) for (verb, form), (noun, word) in product(verbs, nouns)]
    translator = trained(
        tmp_path, ("en", "zh"), pairs[:-1] + [(verb, form.format("")) for verb, form in verbs]
    )
    assert translator.translate(["Open file", "_Open file", "Open _file"]) == [
        "打开文件",
        "打开文件(_O)",
        "打开文件(_F)",
    ]


def test_a_key_that_only_the_target_has_is_not_learnt(tmp_path):
    slots = [("send", "senden"), ("read", "lesen")], [("old", "alte"), ("new", "neue"), ("all", "alle")]
    translator = trained(tmp_path, ("en", "de"), combined(("{} {} mails", "{} {} brie_fe"), *slots))
    assert translator.translate("read all mails") == "lesen alle briefe"


def test_scripts_are_told_apart():
    assert find_sides(["en", "zh-CN", "zh-TW"], "en", "zh-Hant") == (0, 2)
    assert find_sides(["en", "zh-Hant", "zh-Hans"], "en", "zh_CN") == (0, 2)
    assert not closeness("zh-Hans", "zh-Hant") and not closeness("sr@latin", "sr-Cyrl")
    assert closeness("zh", "zh-Hant") and closeness("zh-HK", "zh-TW")
