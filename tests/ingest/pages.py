"""Revisions of wiki pages, as records."""

from datetime import UTC, datetime, timedelta

from afcs_store.sources import markdown
from afcs_store.sources.page import Identity, Page


def revision(page, number, text="Rome lies in Italy.", skip=None, **identity):
    """A later number is a later time."""
    fields = {
        "source": "enwiki",
        "source_id": str(page),
        "title": f"Page {page}",
        "revision_id": number,
        "revised_at": datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=number),
    }
    place = f"dump.xml, page {page} at {number}"
    return Page(Identity(**fields | identity), place, markdown.blocks, text, skip=skip).record()


def redirect(page, number):
    return revision(page, number, "", skip="redirect")
