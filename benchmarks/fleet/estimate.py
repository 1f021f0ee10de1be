"""How near `afcs estimate` comes to a whole run: `python -m benchmarks.fleet.estimate`.

The whole source is run once on the stand-in. Pilots are then drawn with many seeds, and each is
priced from what its documents made in that run.
"""

from functools import cache

import click
import numpy as np
from msgspec.structs import replace

from afcs_store.db.read import pilot
from afcs_store.settings import load_settings
from afcs_store.sources import read
from afcs_store.sources.record import Record
from afcs_store.workers import work
from afcs_store.workers.estimating.survey import Survey
from afcs_store.workers.evaluation.scratch import scratch_store
from benchmarks.fleet.rig import ARTICLES
from tests.standin.process import StandInProcess


@click.command(help=__doc__)
@click.option("--source", default=ARTICLES, help="Any source that afcs reads.")
@click.option("--sample", "sizes", default=[10, 30], multiple=True)
@click.option("--seeds", default=100)
def main(source: str, sizes: list[int], seeds: int) -> None:
    records = [each for each in read([source]) if isinstance(each, Record)]
    with StandInProcess() as server:
        settings = load_settings(server_url=server.url, verifier="model")
        with scratch_store(settings) as store:
            store.ingest_records(records)
            work(store, keep_calls=True)
            made = pilot.made_by_document(store.database)
    parsed = [replace(record, parse=cache(record.parse)) for record in records]
    truth = np.sum(list(made.values()), axis=0)
    print(
        f"{len(made)} documents\n{'':28}{'median error':>14}{'within 20%':>12}{'in interval':>13}"
    )
    for size in sizes:
        surveys = [Survey(parsed, size, seed) for seed in range(seeds)]
        for at, name in enumerate(pilot.Made._fields):
            totals = (s.total([made[r.source, r.source_id][at] for r in s.pilot]) for s in surveys)
            estimates, lows, highs = np.array(list(totals)).T / truth[at]
            errors, held = abs(estimates - 1), (lows <= 1) & (highs >= 1)
            figures = f"{np.median(errors):14.1%}{np.mean(errors <= 0.2):12.0%}{held.mean():13.0%}"
            print(f"{size:4}  {name:22}{figures}")


if __name__ == "__main__":
    main()
