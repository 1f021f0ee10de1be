"""What a sync is told, and what it reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct

from afcs_store.ingest import IngestReport


class SyncOptions(Struct, frozen=True, kw_only=True):
    languages: Sequence[str] = ()
    """The Wikipedias to follow. By default, the Wikimedia sites that the store has pages of."""
    source: str | None = None
    """What the wiki's pages are stored under, if that is not its own name."""
    all_pages: bool = False
    """Also add the articles that change and that the store lacks."""
    recipes: Sequence[str] = ()
    settle: float = 600
    """Seconds for which a revision must stand before it is taken."""
    follow: bool = False
    interval: float = 60
    """Seconds between the rounds of `follow`."""
    since: datetime | None = None
    """Read the feed from here, and not from the cursor."""
    compare: bool = False
    """Compare every page's revision id, as after a gap."""


@dataclass
class SyncReport(IngestReport):
    """Of one round."""

    changes_read: int = 0
    """Rows of the feed, about any page."""
    pages_checked: int = 0
    waiting: int = 0
    """Pages left for a later round, because they are settling or have failed."""
