"""The short form of the fault suite. `python -m tests.faults` runs the long one."""

import tempfile
from pathlib import Path

import pytest

from afcs_store.db.server import embedded
from tests.faults import runs
from tests.faults.scene import Size

SHORT = Size(documents=30, characters=1500, workers=3, strikes=1, outage=3)
EVIDENCE = {
    "killed workers": "workers replaced",
    "stalled workers": "stalls with locks held",
    "Postgres": "faults under load",
    "model server": "calls failed",
    "poison": "workers replaced",
    "ingests and exports": "faults under load",
}


@pytest.fixture(scope="module")
def setting(shared):
    """A server of its own, which writes to the disk and can be killed."""
    with tempfile.TemporaryDirectory(prefix="afcs-faults-") as name:
        folder, texts = Path(name), runs.corpus(shared, SHORT)
        try:
            yield folder, SHORT, texts, runs.undisturbed(folder, SHORT, texts)
        finally:
            embedded.stop(folder / "home")


@pytest.mark.parametrize("name", runs.RUNS)
def test_a_disturbed_run_makes_what_an_undisturbed_one_makes(setting, name):
    events = runs.disturbed(name, *setting, seed=0)
    assert events[EVIDENCE[name]] > 0
