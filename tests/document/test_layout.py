from hypothesis import given, settings
from hypothesis import strategies as st

from afcs_store.document.blocks import Block, Heading, Infobox, Item, Paragraph, Row, Table
from afcs_store.document.holes import hole
from afcs_store.document.layout import Layout
from afcs_store.document.tree import Segment
from afcs_store.sources.markdown import parse_markdown


def laid_out(*blocks: Block) -> Layout:
    return Layout("Orle", blocks, "en")


def segments(*blocks: Block) -> list[Segment]:
    return [segment for unit in laid_out(*blocks).units for segment in unit.segments]


def test_canonical_text_of_each_kind_of_block() -> None:
    layout = laid_out(
        Infobox("River Orle", (Row(("Length", "48 km"), ("Size",)),)),
        Heading(2, "Empty"),
        Heading(2, "Course"),
        Paragraph("It is slow. Its towns are:"),
        Item(0, "Brenn", 1),
        Item(4, "Old Brenn"),
        Table("Dams", ("Name", "Year"), (Row(("A|B", "1921"), ("Upper",)),)),
    )
    assert layout.text.split("\n\n") == [
        "# Orle",
        "| Infobox | River Orle |\n| --- | --- |\n| Size |\n| Length | 48 km |",
        "## Course",
        "It is slow. Its towns are:",
        "1. Brenn\n  - Old Brenn",
        "Table: Dams\n| Name | Year |\n| --- | --- |\n| Upper |\n| A\\|B | 1921 |",
    ]
    towns = layout.units[2]
    assert (towns.section_path, towns.lead_in) == (("Course",), "Its towns are:")
    assert towns.segments[1].labels == ("Brenn",)


def test_an_ordinary_sentence_is_no_lead_in() -> None:
    assert laid_out(Paragraph("It is slow."), Item(0, "Brenn")).units[1].lead_in == ""


def test_a_segment_keeps_its_hash_when_it_moves_and_equals_differ() -> None:
    (alone,) = segments(Paragraph("It is slow."))
    _, first, second = segments(Heading(2, "Flow"), Paragraph("It bends. It is slow. It is slow."))
    assert alone.hash == first.hash != second.hash


def test_header_and_band_are_part_of_a_rows_hash() -> None:
    tables = [
        Table("", header, (Row(("1", "2"), band),))
        for header, band in [(("A", "B"), ()), (("A", "C"), ()), (("A", "B"), ("North",))]
    ]
    assert len({segments(table)[0].hash for table in tables}) == 3


def test_a_hole_marks_its_sentence_only_and_is_counted() -> None:
    layout = laid_out(Paragraph(f"It is {hole('span')} long. It is slow."), Paragraph(hole("nav")))
    assert [segment.hole for segment in layout.units[0].segments] == ["span", None]
    assert sorted(layout.left_out) == ["block: nav", "hole: span"]


PHRASE = st.lists(st.sampled_from(["Orle", "48", "é𐀀", "a|b", "Mill"]), min_size=1, max_size=3).map(
    lambda words: " ".join(["A", *words])
)
ROWS = st.lists(
    st.builds(Row, st.tuples(PHRASE, PHRASE), st.lists(PHRASE, max_size=2).map(tuple)),
    min_size=1,
    max_size=4,
).map(tuple)
BLOCK = st.one_of(
    st.builds(Heading, st.integers(2, 6), PHRASE),
    st.builds(Paragraph, st.lists(PHRASE, min_size=1, max_size=3).map(". ".join)),
    st.builds(Item, st.integers(0, 3), PHRASE, st.none() | st.integers(1, 99)),
    st.builds(Table, PHRASE, st.just(("Name", "Year")), ROWS),
    st.builds(Infobox, PHRASE, ROWS),
)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(BLOCK, max_size=8))
def test_offsets_slice_back_and_canonical_text_parses_to_itself(blocks: list[Block]) -> None:
    layout = laid_out(*blocks)
    for unit in layout.units:
        assert all(layout.text[each.start : each.end] == each.text for each in unit.segments)
    again = parse_markdown(layout.text, title="Orle", source="test", source_id="1")
    assert (again.text, list(again.units)) == (layout.text, layout.units)
