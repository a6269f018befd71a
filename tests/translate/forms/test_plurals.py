"""Each plural form is translated for its own number."""

import re
from itertools import product

import polib
import pytest

import sinuhe
from model_helpers import copy_model
from sinuhe.arrays.vocabulary import Vocabulary
from sinuhe.text.counts import find_count, with_sample
from sinuhe.text.declensions import declensions_of
from sinuhe.translate.documents import fill_document
from sinuhe.translate.forms.counted import CountedNouns

RULE = "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2;"
LABELS = {"Total": "Всего", "Result": "Результат", "Size": "Размер", "Rest": "Остаток", "Limit": "Предел"}
NOUNS = {"file": "файл файла файлов", "line": "строка строки строк", "key": "ключ ключа ключей"}
FILES = ["Всего: @ файл", "Всего: @ файла", "Всего: @ файлов"]


def catalogue(path, messages):
    """Each message is a source with one translation, or two sources with three."""
    file = polib.POFile()
    file.metadata = {"Content-Type": "text/plain; charset=UTF-8", "Language": "ru", "Plural-Forms": RULE}
    for source, *rest in messages:
        forms = rest[1:] and {"msgid_plural": rest[0], "msgstr_plural": dict(enumerate(rest[1:]))}
        file.append(polib.POEntry(msgid=source, **(forms or {"msgstr": rest[0]})))
    file.save(str(path))
    return path


def filled(translator, folder, plural):
    path = catalogue(folder / "new.po", [(plural.removesuffix("s"), plural, "", "", "")])
    fill_document(translator, path, path)
    return list(polib.pofile(str(path))[0].msgstr_plural.values())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """It has not seen "Total" with files, nor any form of "object" but one."""
    folder, messages = tmp_path_factory.mktemp("plurals"), [*LABELS.items()]
    for (label, word), (noun, forms), count in product(LABELS.items(), NOUNS.items(), ("%d", "%u", "%lu")):
        if (label, noun) != ("Total", "file"):
            targets = [f"{word}: {count} {form}" for form in forms.split()]
            messages.append((f"{label}: {count} {noun}", f"{label}: {count} {noun}s", *targets))
    for label, word in LABELS.items():
        messages += [
            (f"{label}: %d objects", f"{word}: %d объектов"),
            (f"{label}: object", f"{word}: объект"),
        ]
    messages.append(("%d guest", "%d guests", "Пришёл %d гость", "Пришли %d гостя", "Пришло %d гостей"))
    corpus = catalogue(folder / "ru.po", messages)
    languages = {"source_language": "en", "target_language": "ru"}
    return sinuhe.train(folder / "model", corpus=[corpus], workers=1, embeddings=False, epochs=2, **languages)


@pytest.fixture(scope="module")
def translator(model):
    return sinuhe.load(model)


FORMATS = {
    "a.pot": ("%d", 'msgid "Total: @ file"\nmsgid_plural "Total: @ files"\nmsgstr[0] ""\nmsgstr[1] ""\n'),
    "strings.xml": (
        "%1$d",
        '<resources><plurals name="n"><item quantity="one">Total: @ file</item>'
        '<item quantity="other">Total: @ files</item></plurals></resources>',
    ),
    "i18next.json": ("{{count}}", '{"n_one": "Total: @ file", "n_other": "Total: @ files"}'),
    "icu.arb": ("{n}", '{"n": "{n, plural, one {Total: @ file} other {Total: @ files}}"}'),
    "icu.json": ("#", '{"n": "Total: {n, plural, one {@ file} other {@ files}}"}'),
    "en.yml": ("%{count}", 'en:\n  n:\n    one: "Total: @ file"\n    other: "Total: @ files"\n'),
    "a.ftl": ("{ $n }", "n = { $n ->\n    [one] Total: @ file\n   *[other] Total: @ files\n}\n"),
    "a.stringsdict": (
        "%d",
        "<plist><dict><key>n</key><dict><key>NSStringLocalizedFormatKey</key><string>%#@n@</string>"
        "<key>n</key><dict><key>NSStringFormatSpecTypeKey</key><string>NSStringPluralRuleType</string>"
        "<key>one</key><string>Total: %d file</string><key>other</key><string>Total: %d files</string>"
        "</dict></dict></dict></plist>",
    ),
    "a.ts": (
        "%n",
        '<TS version="2.1"><context><name>A</name><message numerus="yes"><source>Total: @ file(s)</source>'
        '<translation type="unfinished"/></message></context></TS>',
    ),
    "a.xlf": (
        "%d",
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en"><body>'
        '<group restype="x-gettext-plurals">'
        + "".join(f'<trans-unit id="n[{it}]"><source>Total: @ files</source></trans-unit>' for it in range(3))
        + "</group></body></file></xliff>",
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gets_three_forms(translator, tmp_path, name):
    count, content = FORMATS[name]
    (path := tmp_path / name).write_text(content if "%#@" in content else content.replace("@", count))
    fill_document(translator, path, path)
    forms = re.findall(r'Всего[^"<\n]*?файл[^"<}\n]*', path.read_text())
    assert forms[:3] == [form.replace("@", count) for form in FILES]


@pytest.mark.parametrize("mode", ["beam", "vanilla"])
def test_a_form_that_the_corpus_lacks_is_made(translator, mode):
    options = sinuhe.Options(mode, memory=False, details=True, plural="few")
    ((best,),) = translator.translate_batch(["Total: {count} objects"], options)
    assert (best.text, best.findings) == ("Всего: {count} объекта", ())


def test_a_source_for_either_number_loses_its_brackets(translator):
    options = sinuhe.Options(details=True, plural="few")
    (first,), (second,) = translator.translate_batch(["Total: %n file(s).", "Key(s): %n"], options)
    assert (first.text, first.findings) == ("Всего: %n файла.", ())
    assert second.text.startswith("Ключ") and "(" not in second.text


def test_a_declined_word_keeps_its_spacing(translator):
    ((best,),) = translator.translate_batch(["Total: (%d objects)"], sinuhe.Options(plural="few"))
    assert best.text == "Всего: (%d объекта)"


def test_a_glossary_term_is_counted(translator):
    options = sinuhe.Options(glossary={"file": "папка"}, plural="many")
    ((best,),) = translator.translate_batch(["Total: %d files"], options)
    assert (best.text, best.findings) == ("Всего: %d папок", ())


def test_a_glossary_term_agrees_with_digits_and_is_as_listed_alone(translator):
    sources = ["Total: 22 files", "Total: 111 files", "File:"]
    texts = translator.translate(sources, glossary={"file": "строка"}, memory=False)
    assert texts == ["Всего: 22 строки", "Всего: 111 строк", "Строка:"]


def answers(translator, source):
    options = [sinuhe.Options(plural=category) for category in ("few", "many")]
    return [(it.text, it.origin) for own in options for (it,) in translator.translate_batch([source], own)]


def test_the_memory_answers_by_category(translator):
    assert answers(translator, "%d guests") == [("Пришли %d гостя", "memory"), ("Пришло %d гостей", "memory")]
    assert answers(translator, "Rest: %d objects") == [
        ("Остаток: %d объекта", "model"),
        ("Остаток: %d объектов", "memory"),
    ]


def test_an_update_adds_and_replaces_each_form(model, tmp_path):
    model = copy_model(model, tmp_path / "copy")
    forms = ["Ушёл %d гость", "Ушли %d гостя", "Ушло %d гостей"]
    windows = ["Размер: %d окно", "Размер: %d окна", "Размер: %d окон"]
    messages = [("%d guest", "%d guests", *forms), ("Size: %d window", "Size: %d windows", *windows)]
    assert sinuhe.update(model, corpus=catalogue(tmp_path / "more.po", messages)) == (3, 3, 0)
    translator = sinuhe.load(model)
    assert filled(translator, tmp_path, "%d guests") == forms
    assert answers(translator, "%d guests") == [(form, "memory") for form in forms[1:]]
    assert filled(translator, tmp_path, "Total: %d windows") == [
        it.replace("Размер", "Всего") for it in windows
    ]


def test_an_update_in_a_context_leaves_the_trained_message_that_has_none(model, tmp_path):
    model, file = (
        copy_model(model, tmp_path / "copy"),
        polib.pofile(str(catalogue(tmp_path / "a.po", []))),
    )
    for target in ("Размер", "Кегль"):
        file[:] = [polib.POEntry(msgctxt="font", msgid="Size", msgstr=target)]
        file.save()
        sinuhe.update(model, corpus=tmp_path / "a.po")
    memory = sinuhe.load(model).memory
    assert [memory.lookup("Size", context) for context in ("font", "file", None)] == [
        "Кегль",
        *["Размер"] * 2,
    ]


def test_a_correction_reaches_all_forms_unless_it_changes_nothing(model, tmp_path):
    translator = sinuhe.load(copy_model(model, tmp_path / "copy"))
    translator.teach("%d guests", "Пришло %d гостей")
    assert answers(translator, "%d guests")[0] == ("Пришли %d гостя", "memory")
    translator.teach("%d guests", "У нас %d посетителей")
    assert answers(translator, "%d guests") == [
        ("У нас %d посетителя", "model"),
        ("У нас %d посетителей", "taught"),
    ]


@pytest.mark.parametrize(
    ("language", "given", "forms"),
    [
        ("ru", "# новых файлов", "# новый файл|# новых файла|# новых файлов"),
        ("ru", "удалить # строк", "удалить # строку|удалить # строки|удалить # строк"),
        ("ru", "из # записей", "из # записи|из # записей|из # записей"),
        ("ru", "# лет назад", "# год назад|# года назад|# лет назад"),
        ("ru", "# мин", "# мин|# мин|# мин"),
        ("ru", "# байт", "# байт|# байта|# байт"),
        ("ru", "# man страниц", "# man страница|# man страницы|# man страниц"),
        ("ru", "# немапленая строка", "# немапленая строка|# немапленые строки|# немапленых строк"),
        ("ru", "удалено # файлов", "удален # файл|удалено # файла|удалено # файлов"),
        (
            "ru",
            "# строк было добавлено",
            "# строка была добавлена|# строки было добавлено|# строк было добавлено",
        ),
        ("ru", "создан # минут назад", "создан # минуту назад|создан # минуты назад|создан # минут назад"),
        ("pl", "# ustawienia", "# ustawienie|# ustawienia|# ustawień"),
        ("pl", "# nowych plików", "# nowy plik|# nowe pliki|# nowych plików"),
        ("uk", "# файлів", "# файл|# файли|# файлів"),
    ],
)
def test_what_is_counted_agrees(language, given, forms):
    nouns, words = CountedNouns(language, declensions_of(language), Vocabulary(given.split())), given.split()
    changes = [nouns.agreeing(words, words.index("#"), category) for category in ("one", "few", "many")]
    assert "|".join(" ".join(own.get(at, it) for at, it in enumerate(words)) for own in changes) == forms


@pytest.mark.parametrize(
    ("text", "position"),
    [("%d of %d files in %s", 2), ("%s has {count} files", 2), ("Files : %d", 2), ("Files in %s", None)],
)
def test_the_count_is_told_from_other_placeholders(text, position):
    assert find_count(text.split(), "en") == position


def test_training_sees_a_number_of_the_form():
    pair = ["%d", "files"], ["%d", "pliki"]
    assert with_sample(*pair, "few", ("en", "pl")) == (["2", "files"], ["2", "pliki"])
    assert with_sample(*pair, None, ("en", "pl")) == with_sample(*pair, "other", ("en", "ja")) == pair
