"""Keys, rights, several models, a proxy, and a server that goes away."""

import pytest
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from model_helpers import copy_model
from page_helpers import (
    button,
    catalogue,
    choose,
    copied,
    downloaded,
    drafted,
    enter,
    go,
    lines,
    open_file,
    save,
    segment,
)
from proxy_helpers import proxied
from web_helpers import served_app

DOG = "Der Hund sieht ein Haus heute."


def give_key(page, key):
    expect(page.get_by_label("Key", exact=True)).to_be_focused()
    page.keyboard.insert_text(key)
    page.keyboard.press("Enter")


def test_behind_a_proxy_with_https_a_prefix_and_a_key(serve, visit, tmp_path):
    service = serve(api_key="sésame-42")
    with proxied(service.url.rstrip("/"), tmp_path) as proxy:
        page = visit(proxy.url)
        expect(page.locator("#key-request")).to_contain_text("Whoever runs it")
        give_key(page, "wrong")
        expect(page.locator("#key-error")).to_contain_text("not accepted")
        expect(page.locator("#source")).to_be_hidden()
        give_key(page, "sésame-42")
        expect(page.locator("#source")).to_be_focused()
        enter(page, DOG)
        choose(page, "dog", "hound")
        save(page)
        assert "hound" in copied(page)
        open_file(page, tmp_path / "a.po", catalogue("Der Hund malt"))
        assert b'msgstr "The hound paints"' in downloaded(page)

        service.stop()  # the proxy now answers 502
        go(page, "Text")
        page.locator("#source").fill("Die Frau")
        expect(page.locator("#connection")).to_contain_text("does not answer")
        service.start()
        expect(page.locator("#target")).to_have_text("The woman")


def test_the_page_outlasts_a_server_that_stops_or_hangs(page, service):
    enter(page, "Der Hund")
    service.stop()
    page.keyboard.insert_text("\nDie Frau")
    expect(page.locator("#connection")).to_contain_text("does not answer")
    expect(lines(page)).to_have_text(["The dog", ""])
    service.start()
    expect(lines(page)).to_have_text(["The dog", "The woman"])
    service.stop()
    service.listen()
    page.keyboard.insert_text("\nDas Kind")
    expect(page.locator("#connection")).to_contain_text("has not answered yet")
    service.answer()
    expect(lines(page)).to_have_text(["The dog", "The woman", "The child"])
    expect(page.locator("#connection")).to_be_empty()
    page.reload()
    expect(page.locator("#source")).to_have_value("Der Hund\nDie Frau\nDas Kind")


def test_a_correction_teaches_the_model_that_the_user_saw(serve, visit, toy_model, tmp_path):
    service = serve(copy_model(toy_model, tmp_path / "second"))
    page = visit(service.url)
    chooser = page.get_by_label("Language pair")
    enter(page, DOG)
    choose(page, "house", "home")
    chooser.select_option(label="German → English (second)")
    choose(page, "dog", "hound")
    save(page)
    open_file(page, tmp_path / "a.txt", "Die Frau malt heute.\n")
    expect(chooser).to_be_disabled()
    go(page, "Text")
    chooser.select_option(index=0)
    expect(page.locator("#target")).to_contain_text("The dog sees a home")
    go(page, "Files")
    segment(page, 1).press("Control+Enter")
    expect(page.locator("#status")).to_have_text("Every segment is confirmed.")
    drafted(page)
    first, second = (dict(backend.local.corrections()) for backend in service.backends)
    assert first == {} and list(second) == [DOG, "Die Frau malt heute."] and "house" in second[DOG]


@pytest.mark.parametrize("access", [{"read_only": True}, {"memory": False}], ids=str)
def test_who_may_not_correct_can_still_edit_copy_and_download(serve, visit, access, tmp_path):
    service = serve(**access)
    service.translator.teach(DOG, "A secret.")
    page = visit(service.url)
    enter(page, "Der Hund malt")
    choose(page, "dog", "hound")
    assert copied(page) == "The hound paints"
    expect(button(page, "Edit")).to_be_visible()
    expect(button(page, "Save")).to_be_hidden()
    open_file(page, tmp_path / "a.po", catalogue("Die Frau malt", DOG.replace("Haus", "Buch")))
    segment(page, 1).press("Control+Enter")
    expect(page.get_by_text("does not teach this model")).to_be_visible()
    assert b'\n\nmsgid "Die Frau malt"\nmsgstr "The woman paints"' in downloaded(page)
    assert len(service.translator.corrections()) == 1
    if "memory" in access:
        expect(page.get_by_role("link", name="Corrections")).to_be_hidden()
        assert "secret" not in page.content()
    else:
        go(page, "Corrections")
        expect(page.locator("#corrections")).to_contain_text("A secret.")
        expect(page.locator("#corrections button")).to_have_count(0)


def test_without_the_correction_key_one_suggests(serve, visit):
    service = serve(correction_key="editor")
    page = visit(service.url)
    enter(page, DOG)
    choose(page, "dog", "hound")
    button(page, "Suggest").click()
    expect(page.locator("#status")).to_have_text("1 suggestion sent for review.")
    assert service.translator.corrections() == []
    button(page, "Enter the key to correct").click()
    give_key(page, "wrong")
    expect(page.locator("#key-error")).to_contain_text("not accepted")
    give_key(page, "editor")
    save(page)
    go(page, "Corrections")
    expect(page.locator("#suggestions > li")).to_have_count(1)


def test_another_site_cannot_teach_the_model(page, service):
    post = """([address, mode]) => fetch(address + "page/corrections/add?source=Haus&target=Spam", {
        method: "POST", mode, headers: {"Content-Type": "application/json"},
    })"""
    with served_app(HTMLResponse("<title>Another site</title>")) as other:
        page.goto(other)
        with page.expect_response(f"{service.url}**") as answer:
            page.evaluate(post, [service.url, "no-cors"])
        assert answer.value.status == 403
    renamed = service.url.replace("127.0.0.1", "other.test")  # as after DNS rebinding
    page.goto(renamed)
    with page.expect_response("**/add?*") as answer:
        page.evaluate(post, [renamed, "same-origin"])
    assert answer.value.status == 403
    assert service.translator.corrections() == []
