from pathlib import Path

import pytest

from afcs_store.document.tree import Document
from afcs_store.sources.markdown import parse_markdown, title_of
from tests.sources.reading import documents, rows, texts, written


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


@pytest.mark.parametrize(
    "markdown",
    [
        "import Tabs from '@theme/Tabs';\n\n<Tabs\n  id='a'>\n<Tab>\n\n"
        "Oil it <Mark c='r'>daily</Mark>.\n\n</Tab>",
        "export const a = {\n  b: 1\n}\n\n{/* draft */}\n:::tip[Care]\nOil it daily.\n:::",
        '??? warning "Care"\n\n    Oil it daily.',
        "```{note}\nOil it daily.\n```",
        "> [!NOTE]\n> Oil it daily.",
        "{{< hint >}}\nOil [it] daily.\n{{< /hint >}}\n\n[It]: https://example.org",
        "Oil\n[it](https://example.org/" + "long/" * 40 + ")\ndaily.",
    ],
)
def test_a_sites_markup_is_no_text(markdown: str) -> None:
    assert texts(parsed(markdown)) == ["Oil it daily."]


def test_formulas_are_kept_as_written_and_prices_are_none() -> None:
    found = texts(parsed("It is $a*b*\\{c\\}$ or *$5* to *$9*.\n\n$$\nx_1\n- y_1\n$$"))
    assert found == ["It is $a*b*\\{c\\}$ or $5 to $9.", "$x_1 - y_1$"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "front",
    [
        "---\n# a comment\ntitle: >\n  Orle\nlang: no\nlicence: MIT\n"
        "url: https://a.example/b\ntags: [x]\n---",
        "+++\ntitle = 'Orle'\nlanguage = 'no'\nlicense = 'MIT'\n"
        "url = 'https://a.example/b'\ntags = ['x']\n+++",
    ],
)
def test_front_matter_describes_the_document(tmp_path: Path, front: str, newline: str) -> None:
    path = written(tmp_path / "a.mdx", f"{front}\nText.".replace("\n", newline))
    (found,) = documents(path, language="de", license="CC0-1.0")
    assert (found.text, found.language, found.license) == ("# Orle\n\nText.", "no", "MIT")
    assert (found.url, found.metadata) == ("https://a.example/b", {"tags": ["x"]})


def test_front_matter_that_is_not_quite_yaml_still_gives_its_title() -> None:
    assert title_of("---\ntitle: Orle: a river\n---\nText.") == "Orle: a river"


def test_a_legend_is_read_back_from_the_canonical_text() -> None:
    text = "# Orle\n\nTable: Dams\nKey: H: Height\n| Dam | H |\n| --- | --- |\n| Mill | 4 |"
    document = parsed(text)
    assert (document.text, document.units[0].legend) == (text, ("H: Height",))
