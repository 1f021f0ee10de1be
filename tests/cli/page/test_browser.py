"""The page in Chromium. The `tab` fixture fails a test on any error, dialog or outside request."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from afcs_store.workers import work
from tests.standin.replies import extract, passage, rule_for, verify
from tests.stores import ARTICLE, biography, execute

SCRIPT = "<script>alert(1)</script>"
IMAGE = "\"'><img src=x onerror=alert(2)>{{ 7 * 7 }}"
ESCAPED = re.sub(r"([<>*])", r"\\\1", SCRIPT + IMAGE)
HOSTILE = f"""\
| Infobox | {ESCAPED} |
| --- | --- |
| {ESCAPED} | Geologist {ESCAPED} |

Ada Brook wrote {ESCAPED} in 1921. Brook won 14 medals for {ESCAPED} in Leeds.

## Works {ESCAPED}

| Year | Film {ESCAPED} |
| --- | --- |
| 2001 | Red {ESCAPED} |
| 2004 | Grey {ESCAPED} |

- Stones {ESCAPED}
"""


@pytest.fixture
def drain(store):
    """A worker needs an event loop of its own, and Playwright has this thread's."""
    with ThreadPoolExecutor(1) as thread:
        yield lambda: thread.submit(work, store).result()


@pytest.fixture
def article(put, model, drain):
    def tamper(body, reply):
        rule, prompt = rule_for(body["messages"]), body["messages"][-1]["content"]
        if rule is verify and "310" in prompt.partition("Claim:")[2]:
            return "no"
        return "none" if rule is extract and "900" in reply else reply

    model.tamper = tamper
    put(ARTICLE, drain=False)
    drain()


def test_text_stays_text_in_every_view(tab, url, store, model, drain, tmp_path):
    def tamper(body, reply):
        is_spoilt = rule_for(body["messages"]) is passage and "14" in reply
        return f"Leeds had 777 {SCRIPT} towers. {reply}" if is_spoilt else reply

    model.tamper = tamper
    for text in (HOSTILE, HOSTILE.replace("Red", "Blue")):
        record = {"id": 1, "title": SCRIPT + IMAGE, "url": "javascript:alert(3)", "text": text}
        (tmp_path / "hostile.jsonl").write_text(json.dumps(record))
        store.ingest(tmp_path / "hostile.jsonl")
        drain()
    [(fact,)] = store.sql("SELECT max(id) FROM facts WHERE statement LIKE '%<script>%'")
    [(sample,)] = store.sql("SELECT max(id) FROM samples WHERE text LIKE '%<script>%'")
    store.reject("samples", [sample])
    execute(store, f"UPDATE afcs.tasks SET state = 'failed', error = '{SCRIPT}'")

    def check():
        assert SCRIPT in tab.locator("main").inner_text(), tab.url
        assert tab.locator("body script, main img, [onerror], [href^=javascript]").count() == 0
        assert not re.search(r">49\b", tab.locator("main").inner_text())

    for path in (
        *("documents", "edits", f"facts/{fact}", f"samples/{sample}", "problems"),
        *("problems/rejected?view=samples", f"search?q=script {IMAGE}&title=", "documents/1"),
    ):
        tab.goto(path)
        check()
    expect(tab.locator("h1")).to_have_text(SCRIPT + IMAGE)
    for segment in tab.locator("a[data-panel]").all():
        segment.click()
        expect(segment).to_have_attribute("aria-current", "true")
        check()
    tab.goto("problems")
    links = [each.get_attribute("href") for each in tab.locator(".chart a").all()]
    assert {"drops" in link for link in links} == {True, False}
    for link in links:
        tab.goto(link)
        check()


def test_the_browser_would_run_no_script_that_got_in(tab):
    tab.goto("documents")
    with tab.expect_console_message(lambda message: "Content Security Policy" in message.text):
        tab.evaluate(
            "document.body.append(Object.assign(document.createElement('script'),"
            " { textContent: 'window.ran = true' }))"
        )
    assert tab.evaluate("window.ran") is None
    tab.faults.clear()


def test_evidence_is_marked_by_status_and_a_click_shows_facts_and_samples(tab, article):
    tab.goto("documents")
    tab.get_by_role("link", name="Ada Brook").click()
    expect(tab.locator(".segment mark.unsupported")).to_contain_text("employs 310")
    expect(tab.locator(".segment.no_fact")).to_have_text("The Museum holds 900 maps.")
    expect(tab.locator(".segment.no_fact")).to_have_css("background-image", re.compile("gradient"))
    tab.get_by_role("cell", name="Edith").click()
    expect(tab.locator("#panel .fact", has_text="Edith")).to_contain_text("supported")
    expect(tab.locator("#panel .sample", has_text="Edith").first).to_be_visible()
    tab.reload()
    expect(tab.locator("tr:has([aria-current])")).to_contain_text("Grey Hill")
    tab.locator("#panel .sample", has_text="Edith").first.get_by_role("link").click()
    expect(tab.locator("main")).to_contain_text("Prompt versions")


def test_a_fact_is_found_rejected_and_restored_by_keyboard_alone(tab, article, select):
    rejected = "SELECT value FROM facts WHERE status = 'rejected'"
    press = tab.keyboard.press
    tab.goto("")
    press("/")
    tab.keyboard.type("1962 jkn")
    for _ in " jkn":
        press("Backspace")
    for keys in (["Enter"], ["j", "Enter"]):
        with tab.expect_navigation():
            list(map(press, keys))
    expect(tab.locator("#panel .wanted")).to_contain_text("1962")
    press("n")
    expect(tab.locator("a:focus[aria-current]")).to_contain_text("310")
    press("k")
    press("Enter")
    expect(tab.locator("#panel")).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):
        press(key)
    expect(tab.locator("#notice")).to_contain_text("Rejected fact")
    expect(tab.locator(".segment mark.rejected")).to_contain_text("Oslo")
    assert select(rejected) == ["Oslo"]
    press("Enter")
    expect(tab.locator(".segment mark.rejected")).to_have_count(0)
    assert select(rejected) == []
    press("Escape")
    expect(tab.locator("a:focus")).to_contain_text("Oslo")
    press("?")
    expect(tab.locator("#keys")).to_be_visible()
    press("4")
    expect(tab.locator("h1")).to_have_text("Edits")


def test_a_sample_can_be_rejected_without_javascript(browser, url, article, select):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{url}documents/1")
        page.get_by_text("She moved to Oslo").click()
        page.locator("#panel .sample button").first.click()
        expect(page.locator("#panel .sample .pill.rejected")).to_be_visible()
    assert len(select("SELECT id FROM rejected_samples")) == 1


def test_a_refused_write_is_told_and_the_article_stays(tab, article, store):
    tab.goto("facts/1/evidence")
    store.redo("extract")
    tab.locator("#panel .fact button").first.click()
    expect(tab.locator("#notice")).to_contain_text("nothing was changed")
    expect(tab.locator("h1")).to_have_text("Ada Brook")
    assert all("400" in fault for fault in tab.faults)
    tab.faults.clear()


def test_the_overview_follows_the_work(tab, put, drain):
    put(biography(1), drain=False)
    tab.clock.install()
    tab.goto("")
    expect(tab.locator("#queue")).to_contain_text("1 pending")
    drain()
    tab.clock.run_for(5000)
    expect(tab.locator("#queue")).to_contain_text("No work is left")
    assert tab.locator("#coverage rect").first.bounding_box()["width"] > 100


def test_it_follows_the_colour_scheme_and_fits_a_phone(tab, article):
    tab.set_viewport_size({"width": 380, "height": 700})
    backgrounds = set()
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        for path in ("", "documents", "facts/1/evidence", "facts/1", "search?q=Brook", "problems"):
            tab.goto(path)
            assert tab.evaluate("document.documentElement.scrollWidth") <= 380, path
        backgrounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
