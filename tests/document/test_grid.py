import pytest

from afcs_store.document.blocks import Block, Paragraph, Row, Table
from afcs_store.document.boxes import Box
from afcs_store.document.grid import table_blocks
from afcs_store.document.limits import Allowance, LimitError


def head(*texts: str) -> list[Box]:
    return [Box(text, is_header=True) for text in texts]


def data(*texts: str) -> list[Box]:
    return [Box(text) for text in texts]


def blocks(*lines: list[Box]) -> list[Block]:
    return list(table_blocks(lines, Allowance()))


def table(*lines: list[Box]) -> Table:
    (found,) = blocks(*lines)
    assert isinstance(found, Table)
    return found


def test_spans_repeat_and_headers_stack() -> None:
    found = table(
        [Box("Club", True, rowspan=2), Box("League", True, colspan=2)],
        head("Apps", "Goals"),
        [Box("Brenn", rowspan=2), *data("30", "4")],
        data("12", "1"),
    )
    assert found.header == ("Club", "League / Apps", "League / Goals")
    assert [row.cells for row in found.rows] == [("Brenn", "30", "4"), ("Brenn", "12", "1")]


def test_a_short_row_does_not_move_a_cell_that_hangs_from_above() -> None:
    found = table(head("A", "B", "C"), [*data("1", "2"), Box("3", rowspan=2)], data("4"))
    assert found.rows[1].cells == ("4", "", "3")


def test_bands_label_the_rows_below_but_not_a_closing_total() -> None:
    found = table(
        head("Town", "People"),
        [Box("North", colspan=99)],
        data("Brenn", "5"),
        [Box("South", colspan=2)],
        data("Orle", "7"),
        head("Total", "12"),
    )
    assert found.rows == (
        Row(("Brenn", "5"), ("North",)),
        Row(("Orle", "7"), ("South",)),
        Row(("Total", "12")),
    )


def test_a_new_header_goes_to_its_rows_and_a_repeated_one_is_dropped() -> None:
    top = head("Year", "Film")
    found = table(top, data("1990", "Dawn"), head("Year", "Play"), data("1991", "Dusk"), top)
    assert found.rows == (Row(("1990", "Dawn")), Row(("1991", "Dusk"), header=("Year", "Play")))


def test_a_title_row_is_the_caption_and_a_closing_note_a_paragraph() -> None:
    found = blocks(
        [Box("Dams", True, colspan=2)], head("A", "B"), data("1", "2"), [Box("Est.", colspan=2)]
    )
    assert found == [Table("Dams", ("A", "B"), (Row(("1", "2")),)), Paragraph("Est.", role="note")]


def test_a_remark_across_the_table_is_about_the_row_above() -> None:
    plot = "Ann finds the key to the mill."
    found = table(head("No.", "Title"), data("1", "Key"), [Box(plot, colspan=2)], data("2", "Door"))
    assert found.rows[1:] == (Row((plot, ""), ("1 · Key",), ("", "")), Row(("2", "Door")))


def test_spans_that_expand_beyond_the_limit_are_refused() -> None:
    with pytest.raises(LimitError, match="2,000,000 cells"):
        blocks(*[[Box("x", rowspan=5000, colspan=1000)]] * 5000)
