"""An infobox's values stand under the names, dates and headings that the page gives them."""

import pytest

from tests.sources.reading import html, parsed_as, rows, wikitext


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        (
            "club|founded=1901|body1=15317E|socks1=000000|pattern_la1=_x|nocat=yes",
            [("Founded", "1901")],
        ),
        ("Commune|population=500|date-population=2010", [("Population", "500 (2010)")]),
        ("album|label=Vale Records", [("Label", "Vale Records")]),
        (
            "player|stat1label=Wins|stat1value=9|statlabel2=Saves|statvalue2=4",
            [("Wins", "9"), ("Saves", "4")],
        ),
        ("player|debutdate=May 4|debutyear=1950", [("Debut date", "May 4, 1950")]),
        (
            "country|capital=Brenn|largest_city=capital",
            [("Capital", "Brenn"), ("Largest city", "Brenn")],
        ),
        (
            "settlement|population_as_of=2011|population_total=500|population_demonym=Orler"
            "|population_blank1_title=Valley|population_blank1=900|blank_name_sec1=Saint"
            "|blank_info_sec1=Ann",
            [
                ("Population total", "500 (2011)"),
                ("Population demonym", "Orler"),
                ("Population (Valley)", "900 (2011)"),
                ("Saint", "Ann"),
            ],
        ),
        (
            "former country|p1=Marsh|p2=Fen|title_leader=Duke|leader1=Ann|year_leader1=1801"
            "|leader2=Bo|deputy1=Cy|event_start=Founded|date_start=4 May|year_start=1800",
            [
                ("Preceded by", "Marsh"),
                ("Preceded by", "Fen"),
                ("Duke", "Ann (1801)"),
                ("Duke", "Bo"),
                ("Deputy", "Cy"),
                ("Founded", "4 May 1800"),
            ],
        ),
        (
            "officeholder|office=Mayor|term_start=1990|term_start2=1970|term_end2=1974"
            "|1blankname2=Clerk|1namedata2=Bo|spouse=Cy",
            [
                ("Office", "Mayor"),
                ("Mayor", "Term start", "1990"),
                ("Mayor (1970–1974)", "Term start", "1970"),
                ("Mayor (1970–1974)", "Term end", "1974"),
                ("Mayor (1970–1974)", "Clerk", "Bo"),
                ("Spouse", "Cy"),
            ],
        ),
        (
            "football biography|years1=1990|clubs1=Brenn|caps1=4"
            "|nationalyears1=1991|nationalteam1=Peru",
            [
                ("Senior career", "1990", "Team: Brenn · Apps: 4"),
                ("International career", "1991", "Team: Peru"),
            ],
        ),
        (
            "election|nominee1=Ann|nominee2=Bo|popular_vote1=9|popular_vote2=7",
            [
                ("Nominee", "Ann"),
                ("Ann", "Popular vote", "9"),
                ("Nominee", "Bo"),
                ("Bo", "Popular vote", "7"),
            ],
        ),
        ("person|birth_date={{birth-date|0801|about 801}}", [("Birth date", "about 801")]),
    ],
)
def test_arguments_become_the_fields_that_the_page_shows(box: str, expected: list) -> None:
    assert rows(wikitext(f"{{{{Infobox {box}}}}}")) == expected


def test_an_argument_whose_name_says_nothing_is_left_out_and_counted() -> None:
    result = parsed_as("wikitext", "{{Infobox mill|q=7|length=40|built=1821}}")
    assert rows(result.document) == [("Built", "1821")]
    assert result.left_out == ("block: infobox argument q", "block: infobox argument length")


def box(*fields: str) -> str:
    cells = ("<tr><th>{}<td>{}".format(*field.split("=", 1)) for field in fields)
    return f'<table class="infobox">{"".join(cells)}</table>'


def test_a_year_dates_the_figures_below_it_but_stays_a_field_above_other_dates() -> None:
    found = rows(html(box("Output=2020 estimate", "• Total=4 MW", "Built=1821", "• Rebuilt=1902")))
    assert found == [
        ("Output (2020 estimate)", "Total", "4 MW"),
        ("Built", "1821"),
        ("Built", "Rebuilt", "1902"),
    ]


def test_the_words_of_a_link_are_no_value() -> None:
    fields = "Website=Visit us", "Awards=Full list", "Kings=See below", "Type=News website"
    assert rows(html(box(*fields, "URL=orle.example"))) == [
        ("Type", "News website"),
        ("URL", "orle.example"),
    ]


def test_a_header_above_an_inner_table_ends_with_it() -> None:
    document = html(
        '<table class="infobox"><tr><th>Owner<td>Vale<tr><th colspan=2>Turbines'
        "<tr><td colspan=2><table><tr><th>North<td>2</table><tr><th>Built<td>1821</table>"
    )
    assert rows(document)[1:] == [("Turbines", "North", "2"), ("Built", "1821")]


def test_a_div_is_an_infobox_only_if_it_holds_fields() -> None:
    document = html(
        '<div class="infobox_v3"><div class="entete">Le Pont</div><div class="legend">Vu du sud'
        '</div><table><tr><th>Hauteur<td>9 m</table></div><div class="infobox">Fermé.</div>'
    )
    assert document.text.split("\n")[2:] == [
        *("| Infobox | Le Pont |", "| --- | --- |", "| Hauteur | 9 m |", "", "Fermé.")
    ]


def test_a_table_of_data_that_only_floats_like_an_infobox_is_a_table() -> None:
    (unit,) = html('<table class="infobox"><tr><th>Town<th>People<tr><td>Brenn<td>500').units
    assert (unit.section_type, unit.header) == ("table", ("Town", "People"))
