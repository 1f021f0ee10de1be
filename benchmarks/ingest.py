"""How an ingest's time and memory grow: `python -m benchmarks.ingest DATA`.

Each ingest is a process of its own, with a new store. Time is CPU time, of that process and of
those it starts, without Postgres. Memory is the peak of the largest of them.
"""

import gc
import json
import resource
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click

from afcs_store import Store
from afcs_store.cli import GC_THRESHOLD
from afcs_store.sources import read
from afcs_store.sources.record import Parsed, Record
from afcs_store.workers.evaluation.scratch import scratch_store

FINEWIKI = "wikipedia/finewiki_derived/000_00000.parquet"


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: int

    def __str__(self) -> str:
        return f"{self.cpu:.2f} s of CPU, {self.wall:.2f} s on the clock, {self.megabytes} MB"


def _usage() -> tuple[float, int]:
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(u.ru_utime + u.ru_stime for u in both), max(u.ru_maxrss for u in both) // 1024


def _ingest(home: str, path: Path) -> Cost:
    gc.set_threshold(GC_THRESHOLD)
    with Store(home=home) as store:
        (before, _), started = _usage(), time.monotonic()
        report = store.ingest(path)
        after, megabytes = _usage()
    if report.failed:
        raise RuntimeError(report.faults[0])
    return Cost(after - before, time.monotonic() - started, megabytes)


def measure(name: str, texts: Iterable[str]) -> Cost:
    with TemporaryDirectory() as folder, scratch_store() as store:
        path = Path(folder, "input.jsonl")
        with path.open("w") as file:
            file.writelines(f"{json.dumps({'id': id, 'text': t})}\n" for id, t in enumerate(texts))
        # A server forks them, since a child's peak would otherwise begin at this process's size.
        with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as fresh:
            first, again = (fresh.submit(_ingest, store.settings.home, path).result() for _ in "12")
        click.echo(f"{name} ({path.stat().st_size / 1e6:.1f} MB): {first}")
    click.echo(f"  again: {again}; {first.cpu / again.cpu:.0f} times as fast")
    return first


def table(rows: int) -> str:
    body = (f"| {n} | Station {n} | {1800 + n % 200} | {n * 7 % 900} m |\n" for n in range(rows))
    return "| No. | Name | Opened | Height |\n| --- | --- | --- | --- |\n" + "".join(body)


def compare(small: Cost, large: Cost) -> None:
    time_ratio, memory_ratio = large.cpu / small.cpu, large.megabytes / small.megabytes
    click.echo(
        f"Ten times the input: {time_ratio:.1f} times the CPU, {memory_ratio:.2f} the memory"
    )


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    parses = (each.parse() for each in read([str(data / FINEWIKI)]) if isinstance(each, Record))
    articles = [parse.document.text for parse in parses if isinstance(parse, Parsed)]
    compare(*(measure(f"{n} articles", islice(cycle(articles), n)) for n in (64, 640)))
    compare(*(measure(f"A table of {n} rows", [table(n)]) for n in (4_000, 40_000)))
    long = "\n\n".join(articles)
    compare(*(measure(f"{n} long records", [long] * n) for n in (2, 20)))


if __name__ == "__main__":
    main()
