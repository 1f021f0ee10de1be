"""Where a release lies: a local folder, or a URL."""

import re
from pathlib import Path

from afcs_store.export.files.folder import Folder
from afcs_store.export.files.remote import Remote

Place = Folder | Remote

URL = re.compile(r"([a-z][a-z0-9+:]+):(//?)(.*)", re.IGNORECASE | re.DOTALL)
"""One slash is enough, since a `Path` makes `s3:/bucket` of `s3://bucket`."""


def place_named(name: str) -> Place:
    url = URL.fullmatch(name)
    if url and url[1].lower() != "file":
        return Remote(f"{url[1].lower()}://{url[3]}")
    if url:
        name = url[3] if url[2] == "//" else f"/{url[3]}"
    return Folder(Path(name).expanduser().resolve())
