"""A wheel holds every file of the package, although pyproject.toml lists them by hand."""

import os
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_every_source_file_is_packaged() -> None:
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    patterns = ["*.py", *setuptools["package-data"]["*"]]
    packaged = {
        path
        for package in setuptools["packages"]
        for pattern in patterns
        for path in ROOT.joinpath(*package.split(".")).glob(pattern)
    }
    present = {
        Path(folder, name)
        for folder, _, names in os.walk(ROOT / "afcs_store", followlinks=True)
        for name in names
        if not name.endswith(".pyc") and not name.startswith(".")
    }
    assert present - packaged == set()
    assert all(ROOT.joinpath(*name.split(".")).is_dir() for name in setuptools["packages"])
