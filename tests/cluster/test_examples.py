"""The cluster examples, as far as they can be run with no Slurm and no Docker."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from afcs_store.settings import load_settings
from afcs_store.workers.engines import GPU_MODEL
from tests.cluster.hosts import ROOT
from tests.stores import biographies, wait_until, write_records

# The job's shell cannot see the other host's processes, so it asks the test to start the tasks.
SRUN = """#!/bin/sh
while [ "${1#--}" != "$1" ]; do shift; done
env -0 > srun.environment
echo "$@" > srun.draft && mv srun.draft srun.command
read status && exit "$status"
"""


def test_the_slurm_script_serves_the_store_to_a_second_host_and_exports(
    node1, node2, model_on_node1, tmp_path
):
    Path("srun").write_text(SRUN)
    Path("srun").chmod(0o755)
    articles = write_records(tmp_path / "articles.jsonl", biographies(4))
    script = ["bash", "-c", 'PATH=$PWD:$PATH exec bash "$@"', "-", ROOT / "examples/slurm.sbatch"]
    variables = node1.variables | {"AFCS_ENGINE": "server", "SLURM_JOB_ID": "7"}
    job = node2.spawn(*script, articles, **variables)

    wait_until(lambda: Path("srun.command").exists() or job.poll() is not None)
    entries = Path("srun.environment").read_text().split("\0")[:-1]
    command, environment = Path("srun.command").read_text(), (e.split("=", 1) for e in entries)
    node1.run(*shlex.split(command), **dict(environment))
    output = job.communicate("0\n", timeout=300)
    assert job.returncode == 0, output
    assert json.loads(Path("corpus-7/manifest.json").read_text())["coverage"] == 1
    assert not Path(".afcs/postgres/data/postmaster.pid").exists()
    assert (node1.calls_out(), node2.calls_out()) == (0, 0)
    shutil.rmtree(".afcs")


def test_the_compose_worker_has_settings_and_a_command_that_work(put, afcs, select):
    services = yaml.safe_load((ROOT / "examples/compose.yaml").read_text())["services"]
    worker = services["worker"]
    with pytest.MonkeyPatch.context() as container:
        for name, value in worker["environment"].items():
            container.setenv(name, value)
        settings = load_settings()
    database = services["postgres"]["environment"]["POSTGRES_DB"]
    assert settings.database_url == f"postgresql://postgres@postgres/{database}"
    assert settings.server_url == "http://vllm:8000/v1"
    assert services["vllm"]["command"][0] == GPU_MODEL
    copies = (line.split() for line in worker["build"]["dockerfile_inline"].splitlines())
    copied = [name for words in copies if words[0] == "COPY" for name in words[1:-1]]
    assert copied and all((ROOT / name).exists() for name in copied)

    put(biographies(1)["0"], drain=False)
    afcs(*worker["command"], "--drain")
    assert select("SELECT count(*) > 0 FROM samples") == [True]
