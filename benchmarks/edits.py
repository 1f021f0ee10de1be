"""What edits cost, beside two simpler ways to keep up: `python -m benchmarks.edits DATA`.

Cost is output tokens plus a tenth of prompt tokens, with the stand-in model. The baselines go
through the same pipeline. docs/figures.md has the method.
"""

import math
import statistics
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import islice, pairwise
from pathlib import Path
from random import Random

import click
from msgspec.structs import replace

from afcs_store.cli.output import print_table
from afcs_store.document.tree import Document
from afcs_store.sources import read
from afcs_store.sources.record import Fault, Parsed, Record, Skip
from afcs_store.sources.revisions import history
from afcs_store.workers.evaluation.scratch import scratch_store
from benchmarks.meter import Meter

HISTORIES = (
    "Anarchism-first-200.xml.bz2",
    "Anarchism-late-300.xml.bz2",
    "2008_Kosovo_declaration_of_independence.xml.bz2",
    "2006_Westchester_County_tornado.xml.bz2",
    "A_Story_of_Water.xml",
)
YEARS = (2014, 2016, 2022)
PARTS = ("histories", "dumps", "formats")
MOST_OF_ARTICLES, MOST_OF_PARAGRAPHS = 1 / 50, 2 / 3

_SAMPLE_TYPES = """
    SELECT s.id, mode() WITHIN GROUP (ORDER BY f.section_type)
    FROM samples s JOIN sample_facts sf ON sf.sample_id = s.id JOIN facts f ON f.id = sf.fact_id
    JOIN documents d ON d.id = s.document_id WHERE d.source = :source GROUP BY s.id
"""


@dataclass(frozen=True)
class Size:
    revisions: int | None
    """Of each history."""
    drawn: int
    """The changed revisions of each history that are run whole."""
    articles: int
    """Of the dumps."""
    pages: int | None
    """Of those that come in two formats."""


FULL, QUICK = Size(None, 20, 12, None), Size(25, 3, 1, 2)


@dataclass(frozen=True)
class Costs:
    """Of a run of edits. `first` is the version before them, which every method pays for."""

    edits: int = 0
    first: float = 0
    afcs: float = 0
    paragraphs: float = 0
    articles: float = 0
    variance: float = 0
    """Of `articles`, where that is estimated."""

    def __add__(self, other: "Costs") -> "Costs":
        return Costs(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def margin(self) -> float:
        return 2 * math.sqrt(self.variance)

    def with_first(self) -> "Costs":
        return self + Costs(afcs=self.first, paragraphs=self.first, articles=self.first)

    def meets_targets(self) -> bool:
        fewest = self.articles - self.margin
        return self.afcs <= min(MOST_OF_ARTICLES * fewest, MOST_OF_PARAGRAPHS * self.paragraphs)


def replay(meter: Meter, path: Path, size: Size) -> Costs:
    versions = list(islice(_versions(path), size.revisions))
    first, *edits = (meter.edit(path.name, [version]) for version in versions)
    seen: set[str] = set()
    _, *unseen = (unseen_units(version, seen) for version in versions)
    paragraphs = sum(meter.from_scratch(units) for units in unseen if units)
    changed = [new for old, new in pairwise(versions) if new.text != old.text]
    return Costs(len(edits), first, sum(edits), paragraphs, *_estimate(meter, changed, size.drawn))


def _versions(path: Path) -> Iterator[Document]:
    """A revision that is no article, such as a redirect, counts as a blank page."""
    version = None
    for found in history(str(path)):
        if documents := _parsed([found]):
            [version] = documents
        elif version:
            version = replace(version, text="", units=())
        if version:
            yield version


def _parsed(found: Iterable[Record | Skip | Fault]) -> list[Document]:
    results = [each.parse() if isinstance(each, Record) else each for each in found]
    if faults := [str(each) for each in results if isinstance(each, Fault)]:
        raise click.ClickException("\n".join(faults))
    return [each.document for each in results if isinstance(each, Parsed)]


def unseen_units(version: Document, seen: set[str]) -> list[Document]:
    """Each unit whose text has never been seen, as a document. Moving one costs nothing."""
    units = {version.text[unit.start : unit.end]: unit for unit in version.units}
    unseen = [replace(version, units=(unit,)) for text, unit in units.items() if text not in seen]
    seen.update(units)
    return unseen


def _estimate(meter: Meter, versions: Sequence[Document], drawn: int) -> tuple[float, float]:
    """The cost of running all of them and its variance, by the cost a character of a few."""
    if len(versions) <= drawn:
        return meter.from_scratch(versions), 0
    pairs = [(meter.from_scratch([v]), len(v.text)) for v in Random(0).sample(versions, drawn)]
    rate = sum(cost for cost, _ in pairs) / sum(length for _, length in pairs)
    spread = statistics.variance(cost - rate * length for cost, length in pairs)
    total = rate * sum(len(version.text) for version in versions)
    return total, len(versions) * (len(versions) - drawn) * spread / drawn


def refreshes(meter: Meter, folder: Path, size: Size) -> Iterator[tuple[str, Costs]]:
    """From each dump to the next, for the articles that all of them hold."""
    dumps = [_by_id([folder / f"enwiki-{year}-pages-articles.xml.bz2"]) for year in YEARS]
    ids = _choose(set.intersection(*map(set, dumps)), size.articles)
    first = sum(meter.edit("dumps", [dumps[0][id]]) for id in ids)
    seen: dict[str, set[str]] = {id: set() for id in ids}
    for id in ids:
        unseen_units(dumps[0][id], seen[id])
    for (since, old), (year, new) in pairwise(zip(YEARS, dumps, strict=True)):
        changed = [new[id] for id in ids if new[id].text != old[id].text]
        afcs = sum(meter.edit("dumps", [new[id]]) for id in ids)
        paragraphs = sum(meter.from_scratch(unseen_units(new[id], seen[id])) for id in ids)
        articles = sum(meter.from_scratch([document]) for document in changed)
        yield f"{since} → {year}", Costs(len(changed), first, afcs, paragraphs, articles)
        first = 0


def _by_id(paths: Iterable[Path]) -> dict[str, Document]:
    return {each.source_id: each for each in _parsed(read(list(map(str, paths))))}


def _choose(ids: set[str], most: int | None) -> list[str]:
    return Random(0).sample(sorted(ids), min(len(ids), most or len(ids)))


def survival(meter: Meter, data: Path, size: Size) -> None:
    """Ingest pages from FineWiki, and then the same revisions as HTML."""
    old = _by_id([data / "finewiki_derived" / "000_00000.parquet"])
    new = _by_id([data / "parsoid_html", data / "enterprise_html"])
    same = {id for id in old.keys() & new.keys() if old[id].revision_id == new[id].revision_id}
    ids = _choose(same, size.pages)
    first = sum(meter.edit("formats", [old[id]]) for id in ids)
    before = dict(map(tuple, meter.store.sql(_SAMPLE_TYPES, source="formats")))
    again = sum(meter.edit("formats", [new[id]]) for id in ids)
    after = {id for id, _ in meter.store.sql(_SAMPLE_TYPES, source="formats")}
    held = Counter(before.values()) + Counter(all=len(before))
    kept = Counter(type for id, type in before.items() if id in after)
    kept["all"] = kept.total()
    print_table(
        ("Section type", "Samples", "Survive", "Share"),
        [(type, held[type], kept[type], f"{kept[type] / held[type]:.1%}") for type in held],
    )
    click.echo(f"{len(ids)} pages. The refresh costs {again / first:.1%} of the first run.\n")


def show(rows: Iterable[tuple[str, Costs]]) -> None:
    def cells(name: str, costs: Costs) -> tuple[object, ...]:
        spent = (costs.first, costs.afcs, costs.paragraphs, costs.articles, costs.margin)
        shares = (f"{costs.afcs / costs.paragraphs:.3f}", f"1/{costs.articles / costs.afcs:.1f}")
        return name, costs.edits, *map(round, spent), *shares

    spent = ("First version", "afcs", "Paragraphs", "Articles", "±")
    columns = ("", "Edits", *spent, "Of paragraphs", "Of articles")
    print_table(columns, [cells(*row) for row in rows])
    click.echo()


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Run only this part.")
@click.option("--quick", is_flag=True, help="Take 25 revisions a history, and a page or two.")
@click.option("--articles", type=click.IntRange(1), help="How many of the dumps' articles (12).")
def main(data: Path, only: Sequence[str], quick: bool, articles: int | None) -> None:
    data, parts, size = data / "wikipedia", only or PARTS, QUICK if quick else FULL
    size = Size(size.revisions, size.drawn, articles or size.articles, size.pages)
    has_missed = False
    with scratch_store() as store:
        meter = Meter(store)
        if "histories" in parts:
            paths = [data / "mediawiki_history" / name for name in HISTORIES]
            costs = {path.name.partition(".")[0]: replay(meter, path, size) for path in paths}
            total = sum(costs.values(), Costs())
            show([*costs.items(), ("Total", total), ("With first versions", total.with_first())])
            has_missed = not quick and not total.with_first().meets_targets()
        if "dumps" in parts:
            show(refreshes(meter, data / "mediawiki_xml", size))
        if "formats" in parts:
            survival(meter, data, size)
    if has_missed:
        sys.exit("The histories cost more than 1/50 of articles or 2/3 of paragraphs.")


if __name__ == "__main__":
    main()
