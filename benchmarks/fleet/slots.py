"""How busy one worker keeps a server's slots: `python -m benchmarks.fleet.slots`."""

import click

from benchmarks.fleet.rig import article_options, drain, queued
from tests.standin_process import StandInProcess

SLOTS = 256
RAMP_UP, TAIL = 0.05, 0.10
"""The shares of the calls that begin before and after the steady part."""


def busy(spans: list[list[float]], start: float, end: float) -> float:
    """The share of the slots' time between two moments in which they held a call."""
    held = sum(max(min(ended, end) - max(began, start), 0) for began, ended in spans)
    return held / (SLOTS * (end - start))


@click.command(help=__doc__)
@article_options(100)
@click.option("--latency", default=0.5, help="The mean seconds. A call in 100 takes 6 times it.")
def main(source: str, articles: int, latency: float) -> None:
    options = (f"--slots={SLOTS}", f"--latency={latency}", "--spread=1", "--record")
    with queued(source, articles) as store, StandInProcess(*options) as server:
        drain(store, server.url)
        spans = sorted(server.call("spans"))
    windows = {
        "between ramp-up and tail": [spans[int(len(spans) * at)][0] for at in (RAMP_UP, 1 - TAIL)],
        "first call to last reply": [spans[0][0], max(ended for _, ended in spans)],
    }
    print(f"{len(spans):,} calls, {SLOTS} slots, {latency} s a call on average")
    for name, (start, end) in windows.items():
        print(f"{name}: {busy(spans, start, end):.2%} busy for {end - start:.1f} s")


if __name__ == "__main__":
    main()
