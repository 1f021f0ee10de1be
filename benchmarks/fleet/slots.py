"""How busy one worker keeps a server's slots: `python -m benchmarks.fleet.slots`.

Ramp-up ends when there has been a call for each slot. The tail begins when the last document is
claimed, since from then on there may be too little work to fill them.
"""

import time
from concurrent.futures import ThreadPoolExecutor

import click

from afcs_store import Store
from benchmarks.fleet.rig import article_options, drain, queued
from tests.standin.process import StandInProcess

SLOTS = 256


def busy(spans: list[list[float]], start: float, end: float) -> float:
    """The share of the slots' time between two moments in which they held a call."""
    held = sum(max(min(ended, end) - max(began, start), 0) for began, ended in spans)
    return held / (SLOTS * (end - start))


def has_unclaimed(store: Store, last_task: int) -> bool:
    sql = "SELECT FROM tasks WHERE state = 'pending' AND id <= :last LIMIT 1"
    return bool(list(store.sql(sql, last=last_task)))


@click.command(help=__doc__)
@article_options(40)
@click.option("--latency", default=0.5, help="The mean seconds. A call in 100 takes 6 times it.")
def main(source: str, articles: int, latency: float) -> None:
    options = (f"--slots={SLOTS}", f"--latency={latency}", "--spread=1", "--record")
    with queued(source, articles) as store, StandInProcess(*options) as server:
        [(last_task,)] = store.sql("SELECT max(id) FROM tasks")
        with ThreadPoolExecutor() as threads:
            worker = threads.submit(drain, store, server.url)
            while has_unclaimed(store, last_task) and not worker.done():
                time.sleep(0.2)
            tail = time.monotonic()
            worker.result()
        spans = sorted(server.call("spans"))
    if len(spans) < SLOTS or tail < spans[SLOTS - 1][0]:
        raise click.UsageError("The tail began before the slots were full. Take more --articles.")
    windows = {
        "between ramp-up and tail": [spans[SLOTS - 1][0], tail],
        "first call to last reply": [spans[0][0], max(ended for _, ended in spans)],
    }
    print(f"{len(spans):,} calls, {SLOTS} slots, {latency} s a call on average")
    for name, (start, end) in windows.items():
        print(f"{name}: {busy(spans, start, end):.2%} busy for {end - start:.1f} s")


if __name__ == "__main__":
    main()
