"""The page, in Chromium."""

import os
import re
import shutil
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect, sync_playwright

import sinuhe
from sinuhe.translate.results import Alternative, Phrase, Translation, Word
from sinuhe.web.backend import Backend, local_backend
from web_helpers import ENGLISH, GERMAN, served, served_app, translate

PATIENCE_MS = 120_000
NEW_GERMAN, NEW_ENGLISH = "Die Katze malt ein Boot heute.", "The cat paints a boat today."


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if chromium is None:
        (pytest.fail if os.environ.get("SINUHE_REQUIRE_ORACLES") else pytest.skip)("Chromium is not on PATH")
    # No name resolves, but for the one that plays another site.
    rules = "--host-resolver-rules=MAP other.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=[rules, "--no-proxy-server"],
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
        )


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_page(has_touch=True)
    page.set_default_timeout(PATIENCE_MS)
    return page


@pytest.fixture(scope="module")
def backend(toy_model, tmp_path_factory):
    model = shutil.copytree(toy_model, tmp_path_factory.mktemp("page") / "model")
    with local_backend(model, sinuhe.Options(), workers=1) as backend:
        yield backend


@pytest.fixture(scope="module")
def url(backend):
    with served(backend) as url:
        yield url


@pytest.fixture
def page(tab, url):
    errors = []

    def note(error):
        errors.append(error)

    tab.on("pageerror", note)
    tab.set_viewport_size({"width": 1100, "height": 700})
    tab.goto(url)
    expect(tab.locator("#corrections-note")).to_contain_text("None yet")
    yield tab
    tab.remove_listener("pageerror", note)
    assert errors == []


def enter(page, text):
    page.locator("#source").fill(text)
    expect(page.locator("#target")).to_have_attribute("aria-busy", "false")


def linked(page):
    return [page.locator(f"#{side} .linked").all_text_contents() for side in ("mirror", "target")]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_it_translates_as_one_types_and_sends_only_changed_lines(page):
    page.keyboard.type("Der Hund")
    expect(page.locator("#target")).to_have_text("The dog")
    with page.expect_request(lambda request: request.post_data_json["q"] == ["", "Die Frau"]):
        page.keyboard.insert_text("\n\nDie Frau")
    expect(page.locator("#target > div")).to_have_text(["The dog", "", "The woman"])
    button(page, "Clear").click()
    expect(page.locator("#target")).to_have_text("")


def test_phrases_are_linked_by_mouse_keyboard_and_touch(page):
    enter(page, "😀😀 Zork sieht Quux")  # each emoji is one code point, but two units in JavaScript
    target = page.get_by_role("group", name="Translation")
    target.get_by_text("Zork").hover()
    assert linked(page) == [["Zork"], ["Zork"]]
    box = page.locator("#mirror").get_by_text("sieht").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert linked(page) == [["sieht"], ["sees"]]
    page.mouse.move(0, 0)
    assert linked(page) == [[], []]

    page.keyboard.press("ArrowLeft")
    assert linked(page) == [["Quux"], ["Quux"]]
    for key in ("Tab", "Tab", "ArrowLeft"):
        page.keyboard.press(key)
    assert linked(page) == [["sieht"], ["sees"]]
    target.get_by_text("Zork").tap()
    expect(page.locator("#phrase-source")).to_have_text("Zork")


def test_another_translation_drafts_a_correction(page):
    enter(page, NEW_GERMAN)
    other = page.locator("#others button").first
    text = other.inner_text()
    assert text != page.locator("#target").inner_text()
    other.click()
    expect(page.get_by_label("Corrected translation")).to_have_value(text)
    page.keyboard.press("Escape")
    expect(button(page, "Correct")).to_be_focused()


def test_low_confidence_and_alternatives_are_shown(page, backend):
    """The toy model is sure of everything, so the doubts are made up."""
    words = Word((0, 1), (), 0.9), Word((2, 5), (), 0.5), Word((6, 10), (), 0.4)
    phrase = Phrase((2, 10), (2, 10), 0.45, (Alternative("a <b>", 0.3), Alternative("the bench", 0.2)))
    unsure = Translation("😀 the bank.", confidence=0.6, words=words, phrases=(phrase,))
    translator = SimpleNamespace(
        translate_batch=lambda lines, _: [[unsure]] * len(lines), settings=backend.settings
    )
    with closing(Backend(translator, backend.options, 1, backend.teachable)) as made, served(made) as url:
        page.goto(url)
        expect(page.locator("#corrections-note")).to_contain_text("None yet")
        enter(page, "😀 die Bank.")
        expect(page.locator("#target .doubtful")).to_have_text(["bank"])
        expect(page.locator("#verdict")).to_have_text("Confidence 60%")
        button(page, "the bank").click()
        expect(page.locator("#phrase-alternatives li")).to_have_text(["a <b>", "the bench"])
        for key in ("Enter", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.get_by_label("Corrected translation")).to_have_value("😀 the bench.")


def test_a_correction_is_taken_listed_and_removed(page, url):
    enter(page, f"{GERMAN}\n{NEW_GERMAN}")
    button(page, "Correct").click()
    page.get_by_label("Corrected translation").fill(NEW_ENGLISH)
    button(page, "Save correction").click()
    expect(page.get_by_role("alert")).to_contain_text("one line for each line")
    page.get_by_label("Corrected translation").fill(f"{ENGLISH}\n{NEW_ENGLISH}")
    button(page, "Save correction").click()
    expect(page.get_by_role("status")).to_have_text(re.compile("Correction saved.*heute.*today"))
    expect(page.locator("#target > div")).to_have_text([ENGLISH, NEW_ENGLISH])
    assert translate(url, NEW_GERMAN)["translatedText"] == NEW_ENGLISH

    page.reload()
    expect(page.locator("#corrections span")).to_have_text([NEW_GERMAN, NEW_ENGLISH])
    enter(page, NEW_GERMAN)
    expect(page.locator("#verdict")).to_have_text("From your corrections")
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#target")).to_contain_text("heute")
    expect(page.locator("#corrections li")).to_have_count(0)


def test_text_stays_text(page):
    markup = '<img src="x" onerror="document.title=1"> <b>Haus</b> &amp;'
    enter(page, markup)
    expect(page.locator("#target")).to_contain_text('<img src="x" onerror="document.title=1">')
    page.locator("#target .phrase").first.click()
    assert page.locator("main img, main b").count() == 0
    button(page, "Correct").click()
    button(page, "Save correction").click()
    expect(page.locator("#corrections")).to_contain_text(markup)
    assert page.locator("main img, main b").count() == 0
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#corrections li")).to_have_count(0)


@pytest.mark.parametrize(("width", "side_by_side"), [(1100, True), (320, False)])
def test_the_layout_fits(page, width, side_by_side):
    page.set_viewport_size({"width": width, "height": 700})
    enter(page, f"{GERMAN} " * 12 + "x" * 200 + "\n")
    source, target = (page.locator(side).bounding_box() for side in ("#source", "#target"))
    assert (source["y"] == target["y"]) == side_by_side
    assert page.evaluate("() => document.documentElement.scrollWidth") == width
    assert page.locator("#source").evaluate("area => area.scrollHeight - area.clientHeight") <= 1
    page.locator("#target .phrase").first.click()
    expect(page.locator("#phrase-source")).to_be_in_viewport()


def test_a_key_right_to_left_text_and_no_corrections(page, backend):
    settings = replace(backend.teachable.settings, target_language="ar")
    translator = SimpleNamespace(translate_batch=backend.teachable.translate_batch, settings=settings)
    bare = Backend(translator, backend.options, threads=1)
    with closing(bare), served(bare, api_key="sesame") as url:
        page.goto(url)
        expect(page.locator("#corrections-note")).to_contain_text("Corrections are unavailable")
        page.get_by_label("API key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("Invalid API key")
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        enter(page, "مرحبا بالعالم")
        first, second = (phrase.bounding_box() for phrase in page.locator("#target .phrase").all())
        pane = page.locator("#target").bounding_box()
        assert first["x"] > second["x"] > pane["x"] + pane["width"] / 2
        expect(button(page, "Correct")).to_be_hidden()
    enter(page, GERMAN)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")


def test_another_site_cannot_teach_the_model(page, url, backend):
    post = """([address, mode]) => fetch(address + "/page/corrections/add?source=Haus&target=Spam", {
        method: "POST", mode, headers: {"Content-Type": "application/json"},
    })"""
    with served_app(HTMLResponse("<title>Another site</title>")) as other:
        page.goto(other)
        with page.expect_response(f"{url}/**") as answer:
            page.evaluate(post, [url, "no-cors"])
        assert answer.value.status == 403
    renamed = url.replace("127.0.0.1", "other.test")  # as after DNS rebinding
    page.goto(renamed)
    with page.expect_response("**/add?*") as answer:
        page.evaluate(post, [renamed, "same-origin"])
    assert answer.value.status == 403
    assert not backend.teachable.corrections()
