"""How fast the readers are beside their peers: `python -m benchmarks.reading_speed DATA`.

Needs the `bench` extra. Times are CPU seconds on one core, the best of several alternating rounds.
afcs runs its whole `parse` command, from files to JSON; a peer gets its pages already in memory.
"""

import bz2
import contextlib
import gzip
import json
import os
import tempfile
import time
import tracemalloc
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import click
import mwparserfromhell
from mwparserfromhtml import Article

from afcs_store.cli.make.parse import parse
from afcs_store.sources import read

ROUNDS = 3


def seconds(*jobs: Callable[[], object]) -> list[float]:
    def once(job: Callable[[], object]) -> float:
        start = time.process_time()
        job()
        return time.process_time() - start

    rounds = [[once(job) for job in jobs] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def afcs_parse(path: Path) -> None:
    with (
        Path(os.devnull).open("w") as nowhere,
        contextlib.redirect_stdout(nowhere),
        contextlib.redirect_stderr(nowhere),
    ):
        parse.main([str(path)], standalone_mode=False)


def compare(peer: str, pages: list[str], convert: Callable[[str], object], path: Path) -> None:
    ours, theirs = seconds(partial(afcs_parse, path), lambda: deque(map(convert, pages), 0))
    size = sum(len(page.encode()) for page in pages) / 1e6
    click.echo(
        f"{size:.1f} MB: afcs {size / ours:.1f} MB/s, {peer} {size / theirs:.1f} MB/s, "
        f"{theirs / ours:.1f} times as fast"
    )


def html(wikipedia: Path, scratch: Path) -> None:
    folder = scratch / "html"
    folder.mkdir()
    for packed in (wikipedia / "parsoid_html").iterdir():
        (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    pages = [path.read_text() for path in folder.iterdir()]
    compare(
        "mwparserfromhtml", pages, lambda page: list(Article(page).wikistew.to_plaintext()), folder
    )


def wikitext(dump: Path) -> None:
    pages = [
        page.findtext("{*}revision/{*}text") or ""
        for page in ElementTree.parse(dump).iterfind("{*}page")
        if page.findtext("{*}ns") == "0" and page.find("{*}redirect") is None
    ]
    compare("mwparserfromhell", pages, lambda page: mwparserfromhell.parse(page).strip_code(), dump)


def unchanged(dump: Path) -> None:
    """An unchanged page is known by its fingerprint, and so is never parsed."""
    first, again = seconds(partial(afcs_parse, dump), lambda: deque(read([str(dump)]), 0))
    click.echo(f"Fingerprints alone: {first / again:.1f} times as fast as parsing")


def peak_megabytes(path: Path) -> float:
    tracemalloc.start()
    afcs_parse(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth(name: str, path: Path, content: Callable[[int], str], size: int) -> None:
    small, large = path.with_stem("small"), path.with_stem("large")
    small.write_text(content(size))
    large.write_text(content(10 * size))
    short, long = seconds(partial(afcs_parse, small), partial(afcs_parse, large))
    click.echo(
        f"{name} × 10: {long / short:.1f} times the time; "
        f"peak heap {peak_megabytes(small):.1f} MB, then {peak_megabytes(large):.1f} MB"
    )


def scaling(scratch: Path) -> None:
    text = "The Orle is 48 km long. It rises at Brenn and has 3 dams. " * 40

    def lines(count: int) -> str:
        return "".join(json.dumps({"id": n, "text": text}) + "\n" for n in range(count))

    def export(count: int) -> str:
        page = "<page><title>P</title><id>{}</id><revision><text>{}</text></revision></page>"
        return f"<mediawiki>{''.join(page.format(n, text) for n in range(count))}</mediawiki>"

    def table(top: str, row: str) -> Callable[[int], str]:
        return lambda count: top + "".join(row.format(n) for n in range(count))

    growth("JSON Lines", scratch / "_.jsonl", lines, 200)
    growth("XML export", scratch / "_.xml", export, 200)
    growth("HTML table", scratch / "_.html", table("<table>", "<tr><td>{0}<td>R{0}"), 3000)
    growth("Wikitext table", scratch / "_.wiki", table("{|\n", "|-\n|{0}||R{0}\n"), 3000)
    growth("Markdown table", scratch / "_.md", table("|a|b|\n|-|-|\n", "|{0}|R{0}|\n"), 3000)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    packed = data / "wikipedia" / "mediawiki_xml" / "enwiki-2022-pages-articles.xml.bz2"
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder, packed.stem)
        dump.write_bytes(bz2.decompress(packed.read_bytes()))
        html(data / "wikipedia", Path(folder))
        wikitext(dump)
        unchanged(dump)
        scaling(Path(folder))


if __name__ == "__main__":
    main()
