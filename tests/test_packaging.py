"""A wheel holds every file of the package, although pyproject.toml lists them by hand."""

import os
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_every_source_file_is_packaged() -> None:
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    patterns = ["*.py", *setuptools["package-data"]["*"]]
    left_out = [
        path
        for folder, _, names in os.walk(ROOT / "afcs_store", followlinks=True)
        for path in (Path(folder, name).relative_to(ROOT) for name in names)
        if path.suffix != ".pyc" and not path.name.startswith(".")
        if ".".join(path.parent.parts) not in setuptools["packages"]
        or not any(map(path.match, patterns))
    ]
    assert left_out == []
