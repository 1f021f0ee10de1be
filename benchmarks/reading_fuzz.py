"""Feeds the readers damaged and repetitive input: `python -m benchmarks.reading_fuzz DATA`.

It runs under a cap on memory, and reports each input that crashes a parser, breaks an offset or
takes too long. A record that is refused with a reason is no finding.
"""

import itertools
import random
import re
import resource
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click

from afcs_store.document.blocks import Block
from afcs_store.document.rows import read_row
from afcs_store.document.tree import Document
from afcs_store.errors import AfcsError
from afcs_store.sources import finewiki, html, markdown, wikitext
from afcs_store.sources.page import Identity, Page
from benchmarks.reading_quality import documents

MEMORY_BYTES = 4 * 2**30
SLOW_SECONDS = 2
REPEATS = 50_000
Markup = Callable[[Page], Iterable[Block]]

COMMON = ["\n", "\n\n", " ", "a", "A b. ", "1", "(", '"', "\x00", "\u200b", "𐀀", "。", "⟦missing: "]
COMMON += ["\ufdd0", "\ufdd1", "「", "= "]
TOKENS: dict[Markup, str] = {
    wikitext.blocks: """{{ }} [[ ]] [ ] | || ! = == '' ''' * : ; \n{| \n|} \n|- \n| \n* <ref>
        </ref> <!-- --> <nowiki> <math> <poem> <div> <small> <b> <sup> < {{convert|1|km {{frac|
        {{Infobox|a= {{lang-fr| {{dts|1|2 {{coord| {{ubl| [[File: [http://a colspan=999| .⟦
        [[a]] [[a:b]] \n; \n== {{abbr|a| {{legend|red| {{quote| {{flagicon|a}}
        [[File:a.svg|9px| <s>""",
    html.blocks: """<table> </table> <tr> <td> <th> <td\tcolspan=999> <td\trowspan=0> <ul> <li>
        <div> </div> <span> <b> <a> <p> </p> <sup> <br> <h2> <math> <pre> <!-- < & <caption>
        <table\tclass=infobox> <span\tclass=frac> <b\tid=1><p> <blockquote> <footer> <figure> <dl>
        <dt> <dd> <a\thref=/wiki/A> <abbr\ttitle=a> <msup> <td>† <td>" <td>a²
        <img\twidth=9> <del> <span\tclass=legend-color> <div\tclass=infobox>""",
    markdown.blocks: r"""| |- |---| # * ** _ ` ``` [ ] ](a) ![ > - 1. < <b> <table> <!-- \ & [^1]
        === --- ~~ Table: Infobox Key: $ $$ ::: !!! : {{< <A </A> {/* +++ ]: † —""",
    finewiki.blocks: r"| |---| # - 1. [1] [ { } {\displaystyle \| ```",
}


def check(document: Document) -> None:
    document.text.encode()
    assert "\x00" not in document.text
    segments = [segment for unit in document.units for segment in unit.segments]
    assert len({segment.hash for segment in segments}) == len(segments)
    edges = [0, *(edge for link in document.links for edge in (link.start, link.end))]
    assert edges == sorted(edges) and edges[-1] <= len(document.text)
    assert not re.search("[\ufdd0-\ufdd7]", document.text)
    for unit in document.units:
        for segment in unit.segments:
            assert segment.text.strip()
            assert document.text[segment.start : segment.end] == segment.text
            assert unit.start <= segment.start < segment.end <= unit.end
            if unit.section_type in ("table", "infobox"):
                assert len(read_row(segment.text)) == (len(unit.header) or 2)


def finding(markup: Markup, text: str) -> str | None:
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, 2 * SLOW_SECONDS)
    try:
        check(Page(Identity(source_id="1", title="T"), "fuzz", markup, text).parsed().document)
    except AfcsError:
        pass
    except Exception as error:
        return repr(error)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    spent = time.process_time() - start
    return f"{spent:.1f} s" if spent > SLOW_SECONDS else None


def inputs(tokens: list[str], pages: list[str], rounds: int, lots: random.Random) -> Iterator[str]:
    yield from (token * REPEATS + "a" for token in tokens)
    pairs = list(itertools.permutations(tokens, 2))
    yield from ((a + b) * (REPEATS // 2) for a, b in lots.sample(pairs, rounds // 100))
    for _ in range(rounds):
        yield "".join(lots.choices(tokens, k=lots.randrange(60)))
        page = lots.choice(pages)
        text = page[(at := lots.randrange(len(page))) : at + 4000]
        for _ in range(8):
            cut = lots.randrange(len(text))
            text = text[:cut] + lots.choice(tokens) + text[cut + lots.randrange(20) :]
        yield text


def _time_out(*_: object) -> None:
    raise TimeoutError


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=5000)
@click.option("--seed", default=0)
def main(data: Path, rounds: int, seed: int) -> None:
    wikipedia = data / "wikipedia"
    canonical = [document.text for document in documents(wikipedia / "parsoid_html")]
    raw = [path.read_text() for path in sorted((wikipedia / "wikitext").iterdir())]
    tables = (data / "gold" / "tables_wtq.jsonl").read_text().replace('\\"', '"').splitlines()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, _time_out)
    for markup, pages in zip(TOKENS, (raw, tables, canonical, canonical), strict=True):
        tokens = COMMON + [token for token in TOKENS[markup].split(" ") if token]
        count = 0
        for text in inputs(tokens, pages, rounds, random.Random(seed)):
            count += 1
            if found := finding(markup, text):
                click.echo(f"    {found}: {text[:60]!r}")
        click.echo(f"{markup.__module__}: {count:,} inputs")


if __name__ == "__main__":
    main()
