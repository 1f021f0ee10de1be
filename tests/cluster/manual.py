"""The blocks of docs/database.md, for tests that do what that page says."""

import os
import re
import subprocess
import sys
from pathlib import Path

from afcs_store.db.server import binaries
from tests.cluster.hosts import ROOT


def blocks(heading):
    page = (ROOT / "docs/database.md").read_text()
    section = re.split(r"\n#{2,} ", page.partition(f"# {heading}\n")[2])[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


def follow(block, typed="", **variables):
    """With no terminal, Postgres's programs read passwords from `typed`."""
    path = f"{Path(sys.executable).parent}:{binaries.install()}:{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", block],
        env=os.environ | {"PATH": path} | variables,
        input=typed,
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
