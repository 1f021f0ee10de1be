"""Requests for each CPU second, beside datatrove's: `python -m benchmarks.fleet.cpu`.

Both talk to the same instant stand-in. afcs does its whole job, and is charged for its start-up.
datatrove, from the environment of `make consumers`, is handed the requests that afcs made, one a
document, and is not charged for its imports.
"""

import json
import subprocess
from pathlib import Path

import click
import psutil

from benchmarks.fleet.rig import article_options, drain, queued
from tests.standin.process import ROOT, StandInProcess

PEER = Path(__file__).with_name("peer.py")


def postgres_seconds(home: Path) -> float:
    """The CPU time of the server's processes, those that have ended included."""
    server = psutil.Process(int((home / "postgres/data/postmaster.pid").read_text().split()[0]))
    return sum(sum(process.cpu_times()[:4]) for process in (server, *server.children()))


def peer_seconds(python: str, bodies: list[object], url: str, folder: Path) -> float:
    (folder / "input").mkdir(parents=True)
    documents = ({"id": str(id), "text": json.dumps(body)} for id, body in enumerate(bodies))
    (folder / "input/requests.jsonl").write_text("\n".join(map(json.dumps, documents)))
    peer = subprocess.run([python, PEER, url, folder], capture_output=True, text=True)
    if peer.returncode:
        raise click.ClickException(f"datatrove failed:\n{peer.stderr[-2000:]}")
    return float(peer.stdout)


@click.command(help=__doc__)
@article_options(30)
@click.option(
    "--peer", default=ROOT / ".venv-consumers/bin/python", help="A Python with datatrove."
)
def main(source: str, articles: int, peer: str) -> None:
    with queued(source, articles) as store, StandInProcess("--record") as server:
        home = Path(store.settings.home)
        before = postgres_seconds(home)
        report, ours = drain(store, server.url)
        database = postgres_seconds(home) - before
        received = server.call("bodies")
        bodies = received[: report["calls"]]  # a call that had to be sent again counts once
        theirs = peer_seconds(peer, bodies, server.url, home / "peer")
        assert len(server.call("spans")) >= len(received) + len(bodies), "datatrove sent too few"
    print(f"{len(bodies):,} requests, {report['facts']:,} facts, {report['samples']:,} samples")
    rows = {
        "afcs worker": ours,
        "Postgres": database,
        "both": ours + database,
        "datatrove with checkpoints": theirs,
    }
    print(f"{'':28}{'CPU s':>8}{'requests a CPU s':>18}{'to datatrove':>14}")
    for name, seconds in rows.items():
        print(f"{name:28}{seconds:8.1f}{len(bodies) / seconds:18,.0f}{theirs / seconds:14.2f}")
    print(f"{report['facts'] / ours:,.0f} facts for each CPU second of the worker")


if __name__ == "__main__":
    main()
