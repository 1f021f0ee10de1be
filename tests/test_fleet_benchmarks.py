import subprocess
import sys

from tests.standin.process import ROOT
from tests.stores import biographies, write_records


def test_the_direct_side_sends_exactly_the_jobs_requests_under_another_salt(model, tmp_path):
    source = write_records(tmp_path / "pages.jsonl", biographies(3))
    command = [sys.executable, "-m", "benchmarks.fleet.direct", model.url, f"--source={source}"]
    table = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    sides = {}
    for body in model.requests:
        sides.setdefault(body.pop("cache_salt"), []).append(repr(body))
    job, direct = map(sorted, sides.values())
    assert job == direct
    ours, theirs = (line.split()[2:4] for line in table.splitlines()[2:4])
    assert ours == theirs
