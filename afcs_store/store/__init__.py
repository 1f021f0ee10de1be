"""`Store`, the Python API. Each command is a thin call into it.

A method imports what it needs when it is called, so that no command waits for another's libraries.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from afcs_store.store.filling import Filling
from afcs_store.store.looking import Looking
from afcs_store.store.overruling import Overruling

if TYPE_CHECKING:
    from afcs_store.export import Manifest, Progress


class Store(Filling, Looking, Overruling):
    """A fact store. Keyword arguments are settings, and win over `AFCS_*` and afcs.toml."""

    def export(
        self, folder: str | os.PathLike[str], progress: Progress | None = None, **options: Any
    ) -> Manifest:
        """Write a release. Keyword arguments are the options of `afcs export`."""
        from afcs_store.export import ExportOptions, export

        return export(self.database, Path(folder), ExportOptions(**options), progress)

    def index_embeddings(self, memory: str | None = None) -> bool:
        """Build the HNSW index with this much memory, as in "8GB". False if it was there."""
        from afcs_store.db import nearest_index

        return nearest_index.build(self.database, memory)

    def drop_embeddings(self) -> None:
        """Delete every vector, and turn the embed stage off."""
        from afcs_store.db import embeddings

        with self.database.begin() as connection:
            embeddings.turn_off(connection)
