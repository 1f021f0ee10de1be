import pytest

from afcs_store.document.tree import Document
from afcs_store.sources.markdown import parse_markdown, title_of
from tests.sources.reading import rows, texts


def parsed(text: str) -> Document:
    return parse_markdown(text, title="Orle", source="test", source_id="1")


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (
            "It is **48 km**, [see](http://a.b/c_(d)) `x*y`.[^1]\n\n[^1]: A note.",
            "It is 48 km, see x*y.",
        ),
        (
            "The river was first mapped by\nAnn Vale in\n1921. ",
            "The river was first mapped by Ann Vale in 1921.",
        ),
        (
            "Take 2*3*4, snake_case_name, List<T> and a < b.",
            "Take 2*3*4, snake_case_name, List<T> and a < b.",
        ),
        ("It holds 10<sup>6</sup> m&sup3;.![map](m.png)", "It holds 10⁶ m³."),
        ("<!-- a\n\nb -->\n```\ncode\n```\nText\x00.", "Text."),
        ("北京是\n首都。", "北京是首都。"),
    ],
)
def test_only_what_a_reader_sees_is_text(markdown: str, expected: str) -> None:
    assert texts(parsed(markdown)) == [expected]


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n", "\r\n\r\n"])
def test_long_lines_are_paragraphs_with_either_break(gap: str) -> None:
    document = parsed(gap.join(["Early life", "It is slow. " * 20, "It is wide. " * 20]))
    assert [len(unit.segments) for unit in document.units] == [1, 20, 20]


def test_headings_of_both_kinds_make_the_section_path() -> None:
    document = parsed("# Orle\n\nLead.\n\nCourse\n------\n\n### C# ##\nText.")
    assert [unit.section_path for unit in document.units] == [(), ("Course", "C#")]


def test_list_items_keep_their_parents_and_wrapped_lines() -> None:
    (unit,) = parsed("* Upper\n  valley\n\t1) Brenn\n\n* Lower").units
    found = [(*segment.labels, segment.text) for segment in unit.segments]
    assert found == [("Upper valley",), ("Upper valley", "Brenn"), ("Lower",)]


def test_a_table_needs_no_outer_pipes_and_keeps_rows_of_dashes_and_blanks() -> None:
    document = parsed("Dam | Year\n:-- | --:\nA \\| B | 1921\nC | \nD<br>E | -")
    assert document.units[0].header == ("Dam", "Year")
    assert rows(document) == [("A | B", "1921"), ("C", ""), ("D · E", "-")]


@pytest.mark.parametrize("header", ["| Infobox | Orle |", "| | |"])
def test_two_columns_under_the_title_are_an_infobox(header: str) -> None:
    document = parsed(f"# Orle\n\n{header}\n|---|---|\n| **Length** | 48 km |")
    assert (document.units[0].section_type, rows(document)) == ("infobox", [("Length", "48 km")])


def test_an_html_table_is_read_as_a_table() -> None:
    assert rows(parsed("<table>\n<tr><th>A<th>B\n\n<tr><td>1<td>2</table>")) == [("1", "2")]


@pytest.mark.parametrize("text", ["# *Orle*\nA.", "Orle\n====\nA.", '---\ntitle: "Orle"\n---\nA.'])
def test_the_title_is_found_and_is_no_section(text: str) -> None:
    assert (title_of(text), parsed(text).text) == ("Orle", "# Orle\n\nA.")
