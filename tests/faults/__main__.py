"""The long form of the fault suite: `python -m tests.faults [RUN]...`."""

import random
import signal
import tempfile
import time
from pathlib import Path

import click

from afcs_store.db.server import embedded
from tests.conftest import SHARED
from tests.faults import runs
from tests.faults.scene import Size

NAMES = [*runs.RUNS, runs.EVERYTHING]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--seed", default=random.randrange(10**6), help="Chooses moments and victims.")
@click.option("--documents", default=100)
@click.option("--strikes", default=3, help="How often each fault comes.")
@click.option("--outage", default=180.0, help="The most seconds that the model's server is away.")
def main(names, seed, documents, strikes, outage):
    size = Size(documents, characters=4000, workers=4, strikes=strikes, outage=outage, lease=3)
    texts = runs.corpus(SHARED, size)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped
    with tempfile.TemporaryDirectory(prefix="afcs-faults-") as name:
        folder = Path(name)
        try:
            expected = runs.undisturbed(folder, size, texts)
            counts = ", ".join(f"{rows.total():,} {view}" for view, rows in expected.rows.items())
            print(f"Seed {seed}. Undisturbed: {expected.calls:,} calls, {counts}", flush=True)
            for run in names or NAMES:
                started = time.monotonic()
                events = runs.disturbed(run, folder, size, texts, expected, seed)
                told = ", ".join(f"{count:,} {event}" for event, count in events.items())
                print(
                    f"{run}: the same after {time.monotonic() - started:.0f} s; {told}", flush=True
                )
        finally:
            embedded.stop(folder / "home")


if __name__ == "__main__":
    main()
