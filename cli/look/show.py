"""`afcs show`: an article, with its facts under each segment."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from afcs_store.cli.options import ID
from afcs_store.cli.output import counted, json_option, print_json, printable

if TYPE_CHECKING:
    from afcs_store.db.read.articles import Article, SegmentRow, UnitRow
    from afcs_store.db.read.history import FactRow

WITHOUT_FACTS = {
    "written_from": "in samples, without facts",
    "no_fact": "no fact",
    "dropped": "facts dropped by a check",
    "unread": "not read yet",
    "failed": "extraction failed",
    "hole": "not read, since a part is missing",
}
_COLOURS = {"supported": "green", "pending": "blue", "rejected": "magenta"}


@click.command()
@click.argument("words", metavar="[TITLE]", nargs=-1)
@click.option("--id", type=ID, help="The document's id, in place of a title.")
@click.option("--recipe", metavar="NAME", help="Whose facts, if the document has several recipes.")
@json_option
def show(words: tuple[str, ...], id: int | None, recipe: str | None, as_json: bool) -> None:
    """Print an article with its facts under each segment.

    TITLE can also be the id that the source gives the document.
    """
    from afcs_store import Store

    title = " ".join(words) or None
    name = title if id is None else id
    if name is None or None not in (title, id):
        raise click.UsageError("Give a title, or --id.")
    with Store() as store:
        article = store.show(name, recipe)
    if as_json:
        for record in _records(article):
            print_json(record)
    else:
        click.echo("\n".join(_lines(article)))


def _records(article: "Article") -> Iterator[dict[str, object]]:
    from msgspec.structs import asdict

    document = {"document_id": article.document.id, "title": article.document.title}
    for unit in article.units:
        place = {"section_type": unit.section_type, "section_path": unit.section_path}
        yield from (document | place | asdict(segment) for segment in unit.segments)


def _lines(article: "Article") -> Iterator[str]:
    from afcs_store.db.read.articles import opened

    document = article.document
    revision = f", revision {document.revision_id}" if document.revision_id else ""
    yield _styled(f"# {document.title}", bold=True)
    yield _styled(f"Document {document.id}{revision}, recipe {article.recipe}", dim=True)
    yield f"Facts: {counted(article.statuses())}"
    above: list[str] = []
    for unit in article.units:
        for path in opened(above, unit.section_path):
            yield "\n" + _styled(f"#{'#' * len(path)} {path[-1]}", bold=True)
        above = unit.section_path
        yield ""
        yield from _unit(unit)


def _unit(unit: "UnitRow") -> Iterator[str]:
    from afcs_store.document.rows import write_row

    if unit.caption:
        yield _styled(unit.caption, bold=True)
    header: list[str] = []
    labels: list[str] = []
    for segment in unit.segments:
        if any(own := segment.header or unit.header) and own != header:
            yield _styled(write_row(own), bold=True)
        if unit.section_type == "list":
            yield _styled(f"{'  ' * len(segment.labels)}- {segment.text}")
        else:
            if segment.labels and segment.labels != labels:
                yield _styled(write_row(segment.labels), bold=True)
            yield _styled(segment.text)
        header, labels = own, segment.labels
        yield from map(_fact, segment.facts) if segment.facts else [_nothing(segment)]


def _fact(fact: "FactRow") -> str:
    status = _styled(f"{fact.status:<11}", fg=_COLOURS.get(fact.status, "red"))
    is_uncovered = fact.status == "supported" and not fact.covered
    notes = (f"fact {fact.id}", fact.reason, "in no sample" if is_uncovered else None)
    note = _styled(f"({', '.join(filter(None, notes))})", dim=True)
    return f"    {status} {_styled(fact.statement)} {note}"


def _nothing(segment: "SegmentRow") -> str:
    reasons = ", ".join(dict.fromkeys(drop.reason for drop in segment.drops))
    why = ": ".join(filter(None, (WITHOUT_FACTS[segment.outcome], segment.error or reasons)))
    return "    " + _styled(why, fg="yellow")


def _styled(text: str, fg: str | None = None, bold: bool = False, dim: bool = False) -> str:
    line = printable(text).replace("\n", " ")
    return click.style(line, fg=fg, bold=bold or None, dim=dim or None)
