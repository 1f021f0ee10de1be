"""A document as the JSON that `afcs parse` prints."""

from msgspec.structs import asdict

from afcs_store.document.rows import read_row
from afcs_store.document.tree import Document, Segment, Unit


def outline(document: Document) -> dict[str, object]:
    return asdict(document) | {"units": [_unit(unit) for unit in document.units]}


def _unit(unit: Unit) -> dict[str, object]:
    fields: dict[str, object] = {
        "section_type": unit.section_type,
        "section_path": unit.section_path,
        "char_start": unit.start,
        "char_end": unit.end,
        "segments": [_segment(segment) for segment in unit.segments],
    }
    if not unit.is_prose:
        fields |= {"caption": unit.caption, "lead_in": unit.lead_in}
    if unit.section_type in ("table", "infobox"):
        rows = [[cell.text for cell in read_row(segment.text)] for segment in unit.segments]
        fields |= {"header": unit.header, "rows": rows}
    return fields


def _segment(segment: Segment) -> dict[str, object]:
    fields: dict[str, object] = {"char_start": segment.start, "char_end": segment.end}
    if segment.labels:
        fields["labels"] = segment.labels
    if segment.header:
        fields["header"] = segment.header
    if segment.hole:
        fields["hole"] = segment.hole
    return fields
