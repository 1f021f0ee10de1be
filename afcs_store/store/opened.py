"""What every part of `Store` stands on: the settings and the open database."""

from collections.abc import Sequence
from typing import Any, Self

from afcs_store.db.connection import open_database
from afcs_store.settings import load_settings


class Opened:
    def __init__(self, database_url: str | None = None, **settings: Any) -> None:
        self.settings = load_settings(database_url=database_url, **settings)
        self.database = open_database(self.settings)

    def close(self) -> None:
        """Close the connections. The embedded server keeps running."""
        self.database.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _known_or_all(self, recipes: Sequence[str]) -> list[str]:
        from afcs_store.db import declarations

        return declarations.known(self.database, recipes)
