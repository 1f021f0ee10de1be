"""afcs: verified atomic facts, and the training samples that state them, kept in Postgres."""

from typing import TYPE_CHECKING

from afcs_store.errors import AfcsError, UsageError

if TYPE_CHECKING:
    from afcs_store.store import Store

__all__ = ["AfcsError", "Store", "UsageError"]


def __getattr__(name: str) -> object:
    """`Store` brings in SQLAlchemy, which `afcs --help` should not wait for."""
    if name != "Store":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from afcs_store.store import Store

    return Store
