"""The page in Chromium. The `tab` fixture fails a test on any error, dialog or outside request."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from afcs_store.db.core import totals
from afcs_store.workers import work
from tests.cli.look.changing import change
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
def article(put, store, drain):
    put(ARTICLE, drain=False)
    drain()
    facts = "SELECT id FROM afcs.facts WHERE statement LIKE"
    change(
        store,
        f"UPDATE afcs.verdicts SET status = 'unsupported' WHERE fact_id IN ({facts} '%%310%%')",
    )
    change(store, f"DELETE FROM afcs.facts WHERE id IN ({facts} '%%900%%')")
    drain()


def test_text_stays_text_in_every_view(tab, url, store, drain, tmp_path):
    for text in (HOSTILE, HOSTILE.replace("Red", "Blue")):
        record = {"id": 1, "title": SCRIPT + IMAGE, "url": "javascript:alert(3)", "text": text}
        (tmp_path / "hostile.jsonl").write_text(json.dumps(record))
        store.ingest(tmp_path / "hostile.jsonl")
        drain()
    [(fact,)] = store.sql("SELECT max(id) FROM facts WHERE statement LIKE '%<script>%'")
    [(sample,)] = store.sql("SELECT max(id) FROM samples WHERE text LIKE '%<script>%'")
    store.reject("samples", [sample])
    change(store, "DELETE FROM afcs.verdicts WHERE fact_id = 1")
    change(store, f"UPDATE afcs.samples SET dropped = '{SCRIPT}' WHERE id = {sample}")
    with store.database.begin() as connection:
        connection.exec_driver_sql("DELETE FROM afcs.totals WHERE measure = 'drops'")
        totals.add(connection, {("afcs", "drops", "generate", SCRIPT): 1})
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
    tab.locator("h1").select_text()
    drain()
    tab.clock.run_for(5000)
    expect(tab.locator("#queue")).to_contain_text("No work is left")
    assert tab.evaluate("getSelection().toString()") == "Overview"
    assert tab.locator("#coverage rect").first.bounding_box()["width"] > 100


def test_a_double_click_or_a_held_key_writes_once(tab, article, store, select):
    def settled(text):
        expect(tab.locator("#notice")).to_have_text(text)
        tab.wait_for_timeout(300)
        return select("SELECT id FROM facts WHERE status = 'rejected' ORDER BY id")

    def slow_double_click(button):
        """The page has changed by the time of the second click."""
        button.click()
        expect(tab.locator("#notice")).not_to_be_empty()
        tab.mouse.down(click_count=2)
        tab.mouse.up(click_count=2)

    tab.goto("facts/1")
    slow_double_click(tab.locator("#reject-facts-1"))
    assert settled("Rejected fact 1") == [1]
    store.reject("facts", [2, 3])
    tab.goto("problems/rejected")
    slow_double_click(tab.locator("#reject-facts-3"))
    assert settled("Restored fact 3") == [1, 2]
    tab.goto("facts/2")
    tab.locator("#reject-facts-2").focus()
    tab.keyboard.down("Enter")
    expect(tab.locator("#notice")).not_to_be_empty()
    tab.keyboard.down("Enter")
    assert settled("Restored fact 2") == [1]


def test_back_shows_what_holds_now(tab, article):
    tab.goto("search?q=1962")
    tab.locator(".statement").first.click()
    tab.locator("#panel .wanted button").click()
    expect(tab.locator("#notice")).to_contain_text("Rejected")
    tab.go_back()
    expect(tab.locator("#hit-1 .pill")).to_have_text("rejected")


@pytest.mark.parametrize("width", [1400, 380])
def test_a_hit_in_a_wide_table_opens_with_its_fact_and_cell_in_sight(tab, put, drain, width):
    rows = [[f"Ship{row}", *(f"{row}{n:02}7" for n in range(25))] for row in range(22, 30)]
    lines = [["Name", *(f"Measure{n}" for n in range(25))], ["-"] * 26, *rows]
    put(
        "Ships sail.\n\n" * 30 + "".join(f"| {' | '.join(line)} |\n" for line in lines), drain=False
    )
    drain()
    tab.set_viewport_size({"width": width, "height": 700})
    tab.goto("search?q=28207")
    tab.locator(".statement").first.click()
    expect(tab.locator("#panel .wanted")).to_be_in_viewport(ratio=1)
    cell = tab.locator("mark.wanted", has_text="28207")
    expect(cell).to_be_in_viewport(ratio=1)
    assert cell.evaluate(
        """mark => { const { x, y, width, height } = mark.getBoundingClientRect()
                     return document.elementFromPoint(x + width / 2, y + height / 2) === mark }"""
    )


def test_it_follows_the_colour_scheme_and_a_long_title_fits_any_width(tab, article, put):
    put(ARTICLE.replace("Career", "C" * 200), title="Brook " + "W" * 300, drain=False)
    paths = ("", "documents", "facts/1/evidence", "facts/1", "search?q=Brook", "edits", "problems")
    overflowing = """() => [...document.querySelectorAll("html, .card, .item, .top nav")]
        .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className)"""
    backgrounds = set()
    for scheme, width in (("light", 360), ("dark", 1400)):
        tab.emulate_media(color_scheme=scheme)
        tab.set_viewport_size({"width": width, "height": 700})
        for path in paths:
            tab.goto(path)
            assert tab.evaluate(overflowing) == [], (path, width)
        backgrounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
