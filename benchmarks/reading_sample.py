"""Draws rows, fields and items to check: `python -m benchmarks.reading_sample DATA KIND`.

Each is printed with its context, above the part of its source that shares most words with it.
Only pages with an odd title checksum are drawn; the readers were developed on the others.
"""

import json
import random
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import click
from selectolax.lexbor import LexborHTMLParser

from afcs_store.document.tree import Segment, Unit
from afcs_store.sources.io.files import find, reader_of
from afcs_store.sources.io.stream import ReadOptions
from afcs_store.sources.page import Page
from afcs_store.sources.reading import read_file

FORMATS = {
    "wikitext": ("wikitext", "mediawiki_xml"),
    "HTML": ("parsoid_html", "enterprise_html"),
    "FineWiki": ("finewiki_derived",),
    "Structured Contents": ("structured_contents",),
}
SIZES = {"table": (80, 55, 40, 25), "infobox": (95, 50, 40, 15), "list": (45, 30, 20, 5)}
"""How many of each kind are drawn from each format."""

WORD = re.compile(r"\w+")
REFERENCE = re.compile(r"<ref[^<>]*/>|<ref.*?</ref>|<!--.*?-->|(?:style|align)=\"[^\"]*\"", re.S)


def held_back(wikipedia: Path, folders: tuple[str, ...]) -> list[Page]:
    """Return the last revision of each held-back article."""
    files = (file for folder in folders for file in find(str(wikipedia / folder), None))
    found = (p for f in files for p in read_file(f, reader_of(f.endings.format), ReadOptions()))
    pages = {p.identity.title: p for p in found if isinstance(p, Page) and not p.skip}
    return [page for title, page in pages.items() if zlib.crc32(title.encode()) % 2]


def source_parts(page: Page, kind: str) -> Iterator[str]:
    """Cut a source into rows, arguments or items, without afcs's readers."""
    if page.body.startswith('{"'):
        yield from re.split(r'\],\[|\{"type":', json.dumps(json.loads(page.body), separators=",:"))
    elif "<html" in page.body[:500]:
        tree = LexborHTMLParser(page.body)
        tree.strip_tags(["style"])
        for node in tree.css("li, dd, dt" if kind == "list" else "tr"):
            yield node.text() if kind == "list" else " ¦ ".join(c.text() for c in node.iter())
    else:
        separator = {"table": r"\n\|-|\n(?=\{\{)", "infobox": r"\n *\|", "list": r"\n"}[kind]
        yield from re.split(separator, REFERENCE.sub("", page.body))


def likest(parts: list[str], text: str) -> str:
    words = set(WORD.findall(text.lower()))

    def overlap(part: str) -> float:
        own = set(WORD.findall(part.lower().replace("_", " ")))
        return len(words & own) / (len(words) + len(own) / 20 + 1)

    return " ".join(max(parts, key=overlap, default="").split())


def reading(unit: Unit, segment: Segment) -> str:
    place = [*unit.section_path[-1:], unit.caption, unit.lead_in, *segment.labels]
    header = " | ".join(segment.header or unit.header)
    return " › ".join(part for part in (*place, header, segment.text) if part.strip("| "))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("kind", type=click.Choice(list(SIZES)))
@click.option("--seed", default=0)
def main(data: Path, kind: str, seed: int) -> None:
    pages = {name: held_back(data / "wikipedia", folders) for name, folders in FORMATS.items()}
    rendered = {page.identity.title: page for page in pages["HTML"]}
    for (name, own), size in zip(pages.items(), SIZES[kind], strict=True):
        segments = [
            (page, unit, segment)
            for page in own
            for unit in page.parsed().document.units
            if unit.section_type == kind
            for segment in unit.segments
            if not segment.hole
        ]
        drawn = random.Random(seed).sample(range(len(segments)), min(size, len(segments)))
        click.echo(f"== {name}: {len(drawn)} of {len(segments):,}")
        for page, unit, segment in (segments[at] for at in sorted(drawn)):
            title = page.identity.title
            source = rendered.get(title, page) if name == "FineWiki" else page
            click.echo(f"{title} › {reading(unit, segment)}")
            click.echo(f"    {likest(list(source_parts(source, kind)), segment.text)}")


if __name__ == "__main__":
    main()
