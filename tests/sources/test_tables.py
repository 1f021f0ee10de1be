"""Tables are read as a reader of the page reads them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sources.reading import html, parsed_as, rows, texts, wikitext


def table(*lines: str, kind: str = "wikitable") -> str:
    """Cells are parted by bars, and a header row opens with `!`."""
    cells = (
        "".join(f"<{'th' if line[0] == '!' else 'td'}>{c}" for c in line.lstrip("!").split("|"))
        for line in lines
    )
    return f'<table class="{kind}"><tr>{"<tr>".join(cells)}</table>'


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.integers(2, 4), st.integers(1, 12))
def test_lists_side_by_side_become_one_list(lists: int, count: int) -> None:
    records = [(f"Dam {n}", str(100 + n)) for n in range(count)]
    height = -(-count // lists)
    padded = records + [("", "")] * (height * lists - count)
    lines = ("|".join("|".join(record) for record in padded[n::height]) for n in range(height))
    document = html(table("!" + "|".join(["Dam|Height"] * lists), *lines))
    assert (document.units[0].header, rows(document)) == (("Dam", "Height"), records)


def test_a_name_that_repeats_in_a_header_splits_nothing() -> None:
    assert rows(html(table("!Team|Score|Team", "Brenn|1–0|Orle"))) == [("Brenn", "1–0", "Orle")]


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        (["Crop|Share", "Oats|61%", "Rye|39%"], ("Crop", "Share")),
        (["Season|2001|2002", "Floods|4|7"], ("Season", "2001", "2002")),
        ([" |Wet|Dry", "Brenn|good|poor", "Orle|fair|good"], ("", "Wet", "Dry")),
        (["Ann Vale|1901|1980", "Bo Orme|1911|1975"], ("", "", "")),
        (["Mayor:|Ann Vale", "Dams:|4", "Mills:|7"], ("", "")),
    ],
)
def test_a_header_in_plain_cells_is_told_from_data(lines: list[str], header: tuple) -> None:
    assert html(table(*lines)).units[0].header == header


def test_a_title_row_above_a_bold_row_is_the_caption() -> None:
    (unit,) = wikitext(
        "{|\n!colspan=2|Dams\n|-\n|'''Name'''||'''[[Owner's group|Owner]]'''\n|-\n|Mill||Vale\n|}"
    ).units
    assert (unit.caption, unit.header) == ("Dams", ("Name", "Owner"))


def test_captions_beside_all_rows_name_none_but_a_portrait_keeps_its_name() -> None:
    picture = '<img width="150"><br>'
    beside = f"<table><tr><th><th>Dam<th>Year<tr><td rowspan=2>{picture}The weir<td>A<td>1<tr>"
    assert rows(html(beside + "<td>B<td>2")) == [("A", "1"), ("B", "2")]
    assert rows(html(table("!Mayor|Year", f"{picture}Ann Vale|1921"))) == [("Ann Vale", "1921")]


def test_a_portrait_that_spans_every_row_keeps_its_name_under_a_header() -> None:
    spanning = '<table><tr><th>Mayor<th>Year<tr><td rowspan=2><img width="150">Ann<td>1<tr><td>2'
    assert rows(html(spanning)) == [("Ann", "1"), ("Ann", "2")]


def test_rows_made_of_the_headers_own_words_are_data() -> None:
    found = rows(html(table("!×|e|a|b", "e|e|a|b", "a|a|b|e", "b|b|e|a", "×|e|a|b")))
    assert [row[0] for row in found] == ["e", "a", "b"]


def test_an_inner_table_keeps_each_value_with_its_header() -> None:
    inner = table("!Day|Night", "4 MW|2 MW", kind="")
    assert rows(html(table("!Dam|Output", f"Mill|{inner}", "Weir|1 MW", kind=""))) == [
        ("Mill", "Day: 4 MW, Night: 2 MW"),
        ("Weir", "1 MW"),
    ]


def test_diagrams_are_left_out_and_counted() -> None:
    line = '<td style="border-top:1px solid">' * 4
    for diagram in (table("Root|Leaf", kind="clade"), f"<table><tr><td>A{line}<tr><td>B{line}"):
        result = parsed_as("html", diagram)
        assert (result.document.units, result.left_out) == ((), ("diagram",))


def test_ditto_marks_repeat_the_cell_above_except_among_punctuation() -> None:
    found = rows(html(table("!Dam|Owner", "A|Vale", "B|″", "C|do.")))
    assert found == [("A", "Vale"), ("B", "Vale"), ("C", "Vale")]
    assert rows(html(table("!Code|Sign", "33|!", '34|"')))[1] == ("34", '"')


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("[[File:Green check.svg|12px]]", "Yes"),
        ("[[File:Red x.svg|12px]]", "No"),
        ("[[File:Flag of the Netherlands.svg|20px]]", "Netherlands"),
        ("{{flagicon|PER}}", "Peru"),
        ("{{flagicon|PER}} Ann Vale", "Ann Vale"),
        ("[[File:Blob.svg|12px]]", "?"),
        ("about {{odd|4}}", "?"),
        ("12,500<sup>3</sup>", "12,500 (note 3)"),
        ("Brenn<sup>b</sup>", "Brenn (note b)"),
        ("4 km<sup>2</sup> or 10<sup>3</sup> or 2<sup>8</sup>", "4 km² or 10³ or 2⁸"),
    ],
)
def test_icons_marks_and_holes_in_a_cell(cell: str, expected: str) -> None:
    document = wikitext(f"{{|\n!Dam!!Note\n|-\n|Mill||{cell}\n|}}")
    assert rows(document) == [("Mill", expected)]
    assert document.units[0].segments[0].hole is None


def test_a_hole_that_may_stand_for_several_cells_costs_its_row() -> None:
    document = wikitext("{|\n!Colour!!Party!!Seats\n|-\n|{{odd}}||4\n|-\n|Red||Left||5\n|}")
    assert [segment.hole for segment in document.units[0].segments] == ["odd", None]


def test_a_legend_explains_tooltips_and_the_links_of_headers_and_codes() -> None:
    (unit,) = wikitext(
        "{|\n!Year!!{{abbr|Pld|Matches played}}!![[Orle Cup|Cup]]\n"
        "|-\n|[[1990 in Orle|1990]]||4||[[Runner-up|RU]]\n"
        "|-\n|1991||5||[[1991 final|W]]\n|-\n|1992||5||[[1992 final|W]]\n|}"
    ).units
    assert unit.legend == ("Pld: Matches played", "Cup: Orle Cup", "RU: Runner-up")


def test_a_key_reaches_the_tables_of_its_section_that_use_it() -> None:
    key = table("‡|Died in office", "§|Acting")
    marked, plain = (table("!Mayor|Year", f"{name}|1921") for name in ("Ann Vale ‡", "Bo Orme"))
    document = html(f"<h2>Mayors</h2>{key}{plain}{marked}<h2>Clerks</h2>{marked}")
    assert [unit.legend for unit in document.units] == [(), ("‡: Died in office",), ()]


def test_a_table_of_codes_explains_another_and_keeps_its_own_rows() -> None:
    document = html(table("!Code|River", "OR|Orle") + table("!Dam|On", "Mill Dam|OR"))
    assert [unit.legend for unit in document.units] == [(), ("OR: Orle",)]


def test_a_colour_labels_its_row_or_is_written_into_its_cell() -> None:
    document = wikitext(
        "{{legend|#cfc|Indicates the winner}}\n{|\n!Year!!Film!!Role\n"
        "|-bgcolor=#CCFFCC\n|rowspan=2|1990||Dawn||Ann\n|-\n|Dusk||Bo\n|-\n|1991||Noon\n"
        '|style="background-color: #ccffcc;"|Cy\n|}'
    )
    assert rows(document) == [
        ("winner", "1990", "Dawn", "Ann"),
        ("1990", "Dusk", "Bo"),
        ("1991", "Noon", "Cy (winner)"),
    ]


def test_notes_go_to_the_table_above_and_introduce_none() -> None:
    first, second = table("!Dam|Length", "Orm<sup>2</sup>|4 m"), table("!A|B", "x|y")
    notes = "<p><sup>2</sup> Rebuilt.</p><p>Note: all are rounded.</p><p>Source: the survey</p>"
    document = html(first + notes + second)
    assert document.units[0].legend == ("note 2: Rebuilt.", "Note: all are rounded.")
    assert (texts(document)[0], document.units[-1].lead_in) == ("| Orm (note 2) | 4 m |", "")
