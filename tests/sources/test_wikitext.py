import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afcs_store.document.tree import Document
from afcs_store.sources.record import Parsed, Redirect, Skip
from afcs_store.sources.revisions import wikitext_record
from afcs_store.sources.wiki import wiki_identity
from tests.sources.reading import rows, texts

ORLE = wiki_identity(wiki="enwiki", page_id=7, title="Orle")


def parsed(wikitext: str) -> Document:
    result = wikitext_record(wikitext, ORLE).parse()
    assert isinstance(result, Parsed), result
    return result.document


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("'''Orle''' joins [[Lake Brenn|the lake]] and [[mill]]s", "Orle joins the lake and mills"),
        ("A<ref name=a/><ref>{{cite|b}}</ref>{{sfn|C|1}}<!-- d --> b", "A b"),
        ("[[File:A.jpg|thumb|A [[mill]]]]A[[Category:Rivers]][[de:Orle]]", "A"),
        ("[http://a.b/c The site] of [[Mill: A Life]]", "The site of Mill: A Life"),
        (
            "<nowiki>[[a]] ''b''</nowiki> 1 < 2 &amp; <math>{{a}}</math>",
            "[[a]] ''b'' 1 < 2 & ${{a}}$",
        ),
        ("''Dawn'''s crew", "Dawn's crew"),
        ("{{convert|4800|km2|sqmi|abbr=on}}, {{cvt|5|to|8|C}}", "4,800 km², 5 to 8 °C"),
        ("{{convert|6|ft|2|in|m}} or {{convert|3|e6acre|ha}}", "6 ft 2 in or 3 million acres"),
        ("{{frac|1|1|2}}, 2{{frac|3|4}}, {{val|1.2|e=6|u=m}}", "1 1/2, 2 3/4, 1.2×10⁶ m"),
        ("{{birth date and age|1954|7|17|df=y}}", "17 July 1954"),
        ("{{death date and age|2001|3|4|1921|3|5}}", "March 4, 2001 (aged 79)"),
        ("{{As of|2020|5}}, {{nowrap|{{lang|fr|[[a|la mer]]}}}}", "As of May 2020, la mer"),
        (
            "{{flagicon|FRA}} {{flag|Peru}}, {{FRA}}, {{lang-de|Fluss}}",
            "Peru, France, German: Fluss",
        ),
        ("{{chem|H|2|O}} at {{coord|43|42|N|79|W}}", "H₂O at 43°42′N 79°W"),
        ("Orle ({{IPAc-en|o}}; 1921) is", "Orle (/o/; 1921) is"),
    ],
)
def test_markup_and_templates_render_as_their_text(wikitext: str, expected: str) -> None:
    assert texts(parsed(wikitext)) == [expected]


def test_an_unknown_template_leaves_a_hole_that_is_counted_by_name() -> None:
    wikitext = (
        "{{Rivers}}\nThe river is {{span|48}} long. It is slow.{{mark}} It is\n{{depth}}\ndeep."
    )
    result = wikitext_record(wikitext, ORLE).parse()
    assert isinstance(result, Parsed)
    assert [segment.hole for segment in result.document.units[0].segments] == [
        "span",
        None,
        "depth",
    ]
    assert set(result.left_out) == {"block: rivers", "hole: span", "hole: depth", "mark: mark"}


def test_a_lost_cell_does_not_shift_the_columns() -> None:
    document = parsed(
        '{| class="wikitable"\n|+ Dams\n! Name !! Year !! Open\n'
        '|-\n| rowspan=2 | [[A|B]] || {{odd}} || {{yes}}\n|-\n| align="right | 1921\n| {{no}}\n|}'
    )
    assert (document.units[0].caption, document.units[0].header) == (
        "Dams",
        ("Name", "Year", "Open"),
    )
    assert rows(document) == [("B", "?", "Yes"), ("B", "1921", "No")]
    assert [segment.hole for segment in document.units[0].segments] == [None, None]


def test_a_table_that_a_template_opens_is_read() -> None:
    document = parsed("{{votes}}\n|-\n! Party !! Seats\n|-\n| Red || 4\n|}\nAfter.")
    assert texts(document) == ["| Red | 4 |", "After."]


@pytest.mark.parametrize(
    ("wikitext", "row"),
    [
        ("{{Historical populations|1900|512}}", ("1900", "512")),
        ("{{Weather box|Jan high C=4|Feb high C=5}}", ("Mean daily maximum (°C)", "4", "5")),
        (
            "{{Election box begin|title=1950}}\n{{Election box candidate|party=Red|candidate=Vale"
            "|votes=9|percentage=60|change=+1}}\n{{Election box end}}",
            ("Red", "Vale", "9", "60", "+1"),
        ),
    ],
)
def test_templates_that_are_tables(wikitext: str, row: tuple[str, ...]) -> None:
    (found,) = rows(parsed(wikitext))
    assert tuple(filter(None, found)) == row


def test_an_infobox_pairs_labels_and_groups_numbered_fields() -> None:
    document = parsed(
        "{{Infobox person\n|name=Ann\n|image=A.jpg\n|office2=Mayor\n|predecessor2=[[Orme]]\n"
        "|leader_title=Chair\n|leader_name=Bo\n|area_km2=5\n|awards={{ubl|A|B}}\n|empty=\n}}"
    )
    assert rows(document) == [
        ("Office", "Mayor"),
        ("Mayor", "Predecessor", "Orme"),
        ("Chair", "Bo"),
        ("Area km2", "5"),
        ("Awards", "A · B"),
    ]


def test_lists_nest_and_back_matter_goes() -> None:
    document = parsed(
        "==Sources==\n* Upper\n*# Brenn\n* Lower\n==Uses==\nMills.\n"
        "==References==\n===Books===\n* A\n==Bibliography==\n* B"
    )
    assert document.text.split("\n\n")[1:] == [
        "## Sources",
        "- Upper\n  1. Brenn\n- Lower",
        "## Uses",
        "Mills.",
    ]


@pytest.mark.parametrize(
    ("wikitext", "skip"),
    [
        ("#redirect [[a_b#C]]", Skip("redirect", redirect=Redirect("Orle", "A b"))),
        ("A or B\n{{Place name disambiguation}}", Skip("disambiguation page")),
    ],
)
def test_a_page_that_is_no_article_is_skipped(wikitext: str, skip: Skip) -> None:
    assert wikitext_record(wikitext, ORLE).parse() == skip


SHAPES = [
    "{} ",
    "\n\n{}",
    "\n* {} ",
    "\n#: {} ",
    "\n; {} ",
    "[[a|{}]] ",
    "''{}'' ",
    "{{{{small|{}}}}} ",
]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([*SHAPES, "\n{{|\n|a||{}\n|-\n|b\n|}}\n"]), max_size=15))
def test_no_visible_word_is_lost(shapes: list[str]) -> None:
    document = parsed("".join(shape.format(f"w{n}x") for n, shape in enumerate(shapes)))
    assert re.findall(r"w(\d+)x", " ".join(texts(document))) == list(map(str, range(len(shapes))))
