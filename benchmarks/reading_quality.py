"""How much the readers lose or garble: `python -m benchmarks.reading_quality DATA [--show]`.

DATA is the folder that holds `wikipedia/` and `gold/`.
"""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

from afcs_store.document.rows import read_row
from afcs_store.document.tree import Document, Segment
from afcs_store.sources import read
from afcs_store.sources.html import parse_html
from afcs_store.sources.record import Fault, Parsed, Record

MARKUP = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|''|\{\||\|\}|</?[a-zA-Z][a-zA-Z0-9]*(?: [^<>]*)?/?>|<!--|&#?\w+;"
    r"|\[[0-9]+\]|\[https?:|\b(?:style|class|colspan|rowspan|align|width)=|\bthumb\||__[A-Z]+__"
    r"|\\displaystyle|^==|==$"
)
FORMULA = re.compile(r"\$[^$]+\$")


class Share(NamedTuple):
    """Some cases out of a total."""

    cases: list[str]
    total: int

    @property
    def rate(self) -> float:
        return len(self.cases) / self.total


def documents(*paths: Path) -> Iterator[Document]:
    for found in read([str(path) for path in paths]):
        result = found.parse() if isinstance(found, Record) else found
        if isinstance(result, Fault):
            raise click.ClickException(str(result))
        if isinstance(result, Parsed):
            yield result.document


def prose(document: Document) -> list[Segment]:
    return [segment for unit in document.units if unit.is_prose for segment in unit.segments]


def leftover_markup(pages: Iterable[Document]) -> Share:
    """Segments that hold markup. TeX between dollar signs is a formula's text, not markup."""
    texts = [s.text for page in pages for unit in page.units for s in unit.segments]
    return Share([text for text in texts if MARKUP.search(FORMULA.sub("", text))], len(texts))


def holes(pages: Iterable[Document]) -> Share:
    sentences = [segment for page in pages for segment in prose(page)]
    return Share([segment.hole for segment in sentences if segment.hole], len(sentences))


def missed_cells(gold: Path) -> Share:
    """Each gold row is matched with one parsed row, in order, and its cells are sought there."""
    missed: list[str] = []
    total = 0
    for line in gold.read_text().splitlines():
        item = json.loads(line)
        document = parse_html(item["html"], title=item["title"], source="gold", source_id="")
        parsed = [
            Counter(_letters(cell.text) for cell in read_row(segment.text))
            for unit in document.units
            if unit.section_type in ("table", "infobox")
            for segment in unit.segments
        ]
        wanted = [Counter(filter(None, map(_letters, row))) for row in _records(item["grid"])]
        total += sum(row.total() for row in wanted)
        missed += [f"{item['id']}: {cell}" for cell in _unmatched(wanted, parsed)]
    return Share(missed, total)


def _records(grid: list[list[str]]) -> list[list[str]]:
    """Return a gold grid's rows. Under a header that repeats, each holds one of several lists."""
    header, *rows = grid
    widths = (n for n in range(2, len(header)) if header == header[:n] * (len(header) // n))
    width = next((n for n in widths if len(set(header[:n])) > 1), len(header))
    return [row[start : start + width] for start in range(0, len(header), width) for row in rows]


def _letters(cell: str) -> str:
    """A cell without its spacing and line-break marks, in which the two converters differ."""
    return re.sub(r"[\s·\u200b\u200e\ufeff\xad]", "", unicodedata.normalize("NFKC", cell))


def _unmatched(wanted: list[Counter[str]], parsed: list[Counter[str]]) -> list[str]:
    """The cells left over by the best alignment of the rows that keeps their order."""
    best: list[list[str]] = [[] for _ in range(len(parsed) + 1)]
    for row in wanted:
        cells = list(row.elements())
        above, best = best, [best[0] + cells]
        for column, candidate in enumerate(parsed):
            paired = above[column] + list((row - candidate).elements())
            best.append(min(paired, above[column + 1] + cells, best[-1], key=len))
    return best[-1]


def other_identity(wikipedia: Path) -> Share:
    """FineWiki's prose segments that the HTML of the same revision does not give."""
    from_html = {
        (page.source, page.source_id, page.revision_id): {s.hash for s in prose(page)}
        for page in documents(wikipedia / "parsoid_html", wikipedia / "enterprise_html")
    }
    pairs = [
        (segment, hashes)
        for page in documents(wikipedia / "finewiki_derived")
        if (hashes := from_html.get((page.source, page.source_id, page.revision_id))) is not None
        for segment in prose(page)
    ]
    return Share([s.text for s, hashes in pairs if s.hash not in hashes], len(pairs))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--show", default=0, help="Print this many of the commonest cases of each.")
def main(data: Path, show: int) -> None:
    def report(name: str, share: Share) -> None:
        click.echo(f"{name}: {len(share.cases):,} of {share.total:,} ({share.rate:.3%})")
        for case, count in Counter(share.cases).most_common(show):
            click.echo(f"    {count} × {case[:200]}")

    wikipedia = data / "wikipedia"
    for folder in sorted(filter(Path.is_dir, wikipedia.iterdir())):
        report(f"Segments with markup, {folder.name}", leftover_markup(documents(folder)))
    dump = wikipedia / "mediawiki_xml" / "enwiki-2022-pages-articles.xml.bz2"
    report("Sentences with holes, 2022 dump", holes(documents(dump)))
    report("Gold table cells missed", missed_cells(data / "gold" / "tables_wtq.jsonl"))
    report("FineWiki sentences with another identity in HTML", other_identity(wikipedia))


if __name__ == "__main__":
    main()
