"""Chooses a revision of a page that is still being edited."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise

from afcs_store.sources.live.replies import Revision


def last_settled(history: Sequence[Revision], settle: timedelta) -> Revision | None:
    """The newest revision that stood for long enough and was not then reverted or hidden.

    Without it a page in the news, which is never quiet, would never be taken. `history` is newest
    first.
    """
    for index, (successor, revision) in enumerate(pairwise(history), 1):
        later = {each.sha1 for each in history[:index]}
        earlier = {each.sha1 for each in history[index + 1 :]} - {None}
        is_reverted = revision.sha1 not in later and not later.isdisjoint(earlier)
        has_stood = successor.timestamp - revision.timestamp >= settle
        if has_stood and not is_reverted and not revision.is_hidden:
            return revision
    return None
