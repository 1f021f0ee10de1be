import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afcs_store.document.limits import LimitError
from afcs_store.document.tree import Document
from afcs_store.sources.html import parse_html
from tests.sources.reading import rows, texts


def parsed(html: str) -> Document:
    return parse_html(html, title="Orle", source="test", source_id="1")


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("10<sup>6</sup> of H<sub>2</sub>O, 1<sup>st</sup>", "10⁶ of H₂O, 1st"),
        (
            '1<span class="frac"><span class="num">1</span>⁄<span class="den">2</span></span>',
            "1 1/2",
        ),
        ('<span style="display: none">0048</span>48<sup class="reference">[1]</sup>', "48"),
        ('<div class="hatnote">See X</div><div class="navbox">Y</div><script>z</script>A', "A"),
        (r'Let <math alttext="{\displaystyle x^{2}}"><mi>x</mi></math> be', "Let $x^{2}$ be"),
        ("<nav>Home</nav><main><h1>Orle</h1>It <i>is</i> slow</main>", "It is slow"),
    ],
)
def test_only_what_a_reader_sees_is_text(html: str, expected: str) -> None:
    assert texts(parsed(html)) == [expected]


def test_a_table_keeps_its_caption_lead_in_and_row_headers() -> None:
    document = parsed(
        "<p>As of 19 January 2024</p><table><caption>Goals</caption><tr><th>Club<th>Goals"
        "<tr><th scope=row>Brenn<td><ul><li>4<li>1</ul></table>"
    )
    table = document.units[1]
    assert (table.caption, table.lead_in) == ("Goals", "As of 19 January 2024")
    assert (table.header, rows(document)) == (("Club", "Goals"), [("Brenn", "4 · 1")])


@pytest.mark.parametrize("top", ["<td><b>Dam</b><td><b>Year</b>", "<td>Dam<th>Year"])
def test_a_first_row_that_looks_like_a_header_is_one(top: str) -> None:
    assert parsed(f"<table><tr>{top}<tr><td>Mill<td>1921").units[0].header == ("Dam", "Year")


def test_tables_inside_a_layout_table_are_read_each_by_itself() -> None:
    inner = "<td><table><tr><th>A<th>B<tr><td>{}<td>2</table>"
    document = parsed(f"<table><tr>{inner.format(1)}{inner.format(3)}</table>")
    assert rows(document) == [("1", "2"), ("3", "2")]


def test_infobox_fields_keep_their_groups() -> None:
    document = parsed(
        '<table class="infobox"><tr><th colspan=2>Orland'
        "<tr><th>GDP (PPP)<td>2023<tr><th>• Total<td>$9"
        "<tr><th colspan=2>Area<tr><th>• Total<td>5 km"
        "<tr><th>Currency<td>Mark<tr><td colspan=2>Motto: Unity</table>"
    )
    assert document.units[0].caption == "Orland"
    assert rows(document) == [
        ("GDP (PPP) (2023)", "Total", "$9"),
        ("Area", "Total", "5 km"),
        ("Currency", "Mark"),
        ("Motto", "Unity"),
    ]


@pytest.mark.parametrize("depth", [200, 100_000])
def test_deep_nesting_is_refused(depth: int) -> None:
    with pytest.raises(LimitError, match="nested more than 100"):
        parsed("<div>" * depth + "x" + "</div>" * depth)


TAGS = "p div ul ol li dl dd table tr td th caption b span br blockquote /p /div /ul /table /b"


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*TAGS.split(), "td colspan=2", "td rowspan=2"]), max_size=20))
def test_no_visible_word_is_lost(tags: list[str]) -> None:
    document = parsed("".join(f"<{tag}> w{number}x " for number, tag in enumerate(tags)))
    assert set(re.findall(r"w(\d+)x", document.text)) == set(map(str, range(len(tags))))
