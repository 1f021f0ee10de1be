"""One function a view: from what was asked to a template and its values."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Literal, get_args

import msgspec

from afcs_store.cli.page.rendering import Page, Redirect, address, in_article
from afcs_store.db.read import articles, browsing
from afcs_store.document.tree import SectionType
from afcs_store.errors import UsageError
from afcs_store.store import Store
from afcs_store.synthesis.records import Status

ROWS = 50
EDITS = 15
ROWS_OF_LISTED_EDIT = 6
ROWS_OF_EDIT = 1000
MOST_HITS = 400

Id = Annotated[int, msgspec.Meta(ge=0, lt=browsing.LAST_ID)]
Text = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00\ud800-\udfff]*\Z")]


class Asked(msgspec.Struct, frozen=True):
    """All that an address or a form can say."""

    id: Id = 0
    segment: Id | None = None
    fact: Id | None = None
    document: Id | None = None
    page: Annotated[int, msgspec.Meta(ge=1, le=10**6)] = 1
    after: Id = 0
    before: Id = browsing.LAST_ID
    hits: Annotated[int, msgspec.Meta(ge=1, le=MOST_HITS)] = 25
    q: Text = ""
    title: Text | None = None
    recipe: Text | None = None
    status: Status | None = None
    section_type: SectionType | None = None
    stage: Text = ""
    reason: Text = ""
    view: Literal["facts", "samples"] = "facts"
    undo: bool = False
    back: Text = ""


View = Callable[[Store, Asked], Page | Redirect]


def asked(given: dict[str, object]) -> Asked:
    try:
        filled = {name: value for name, value in given.items() if value != ""}
        return msgspec.convert(filled, Asked, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UsageError(f"The address is malformed: {error}. Start from the overview.") from None


def overview(store: Store, _asked: Asked) -> Page:
    coverage = [row for row in store.coverage() if row.by == "section_type"]
    return Page("overview", {"status": store.status(), "coverage": coverage})


def documents(store: Store, asked: Asked) -> Page:
    found = browsing.documents(store.database, ROWS + 1, asked.title or "", asked.after)
    return Page("documents", {"asked": asked, "documents": found[:ROWS], "more": found[ROWS:]})


def article(store: Store, asked: Asked) -> Page:
    found = articles.article(store.database, asked.id, asked.recipe, asked.page, asked.segment)
    outcomes = Counter(segment.outcome for segment in found.segments())
    return Page("article", {"article": found, "outcomes": outcomes, **segment(store, asked).values})


def segment(store: Store, asked: Asked) -> Page:
    """The panel beside an article, which the script fetches without the rest."""
    found = asked.segment and articles.segment(
        store.database, asked.id, asked.segment, asked.recipe
    )
    chosen, trace = found or (None, None)
    return Page("segment", {"asked": asked, "chosen": chosen, "trace": trace})


def fact(store: Store, asked: Asked) -> Page:
    return Page("trace", {"trace": store.trace_fact(asked.id), "view": "facts", "id": asked.id})


def sample(store: Store, asked: Asked) -> Page:
    return Page("trace", {"trace": store.trace(asked.id), "view": "samples", "id": asked.id})


def evidence(store: Store, asked: Asked) -> Redirect:
    """To a fact's place in its article, or to its trace if it no longer has one."""
    [found] = store.trace_fact(asked.id).facts
    place = in_article(found.document_id, found.segment_id, found.recipe, found.id)
    return Redirect(place if found.state == "current" else address("facts", found.id))


def search(store: Store, asked: Asked) -> Page:
    filters = {"section_type": asked.section_type, "status": asked.status, "title": asked.title}
    hits = []
    if asked.q.strip():
        with store.search(
            asked.q,
            section_type=asked.section_type,
            status=asked.status,
            title=asked.title,
            limit=asked.hits,
        ) as rows:
            hits = [dict(zip(rows.columns, row, strict=True)) for row in rows]
    more = min(asked.hits * 4, MOST_HITS) if len(hits) == asked.hits < MOST_HITS else None
    choices = {"section_type": get_args(SectionType), "status": get_args(Status)}
    values = {"asked": asked, "hits": hits, "more": more, "filters": filters, "choices": choices}
    return Page("search", values)


def edits(store: Store, asked: Asked) -> Page:
    rows = ROWS_OF_LISTED_EDIT
    found = browsing.edits(store.database, EDITS + 1, rows + 1, asked.before, asked.document)
    values = {"asked": asked, "edits": found[:EDITS], "more": found[EDITS:], "rows": rows}
    return Page("edits", values)


def edit(store: Store, asked: Asked) -> Page:
    found = browsing.edits(store.database, 1, ROWS_OF_EDIT + 1, before=asked.id + 1)
    if not found or found[0].id != asked.id:
        raise UsageError(f"No edit has the id {asked.id}. `afcs db prune` may have deleted it.")
    return Page("edits", {"asked": asked, "edits": found, "more": [], "rows": ROWS_OF_EDIT})


def problems(store: Store, _asked: Asked) -> Page:
    return Page("problems", {"status": store.status()})


def drops(store: Store, asked: Asked) -> Page:
    view: Literal["facts", "samples"] = "samples" if asked.stage == "generate" else "facts"
    found, before = browsing.dropped(store.database, view, asked.reason, ROWS, asked.before)
    return Page("examples", {"asked": asked, "examples": found, "before": before, "view": view})


def failures(store: Store, asked: Asked) -> Page:
    found = browsing.failed(store.database, asked.stage, asked.reason, ROWS)
    return Page("examples", {"asked": asked, "examples": found, "before": None, "view": None})


def rejected(store: Store, asked: Asked) -> Page:
    found = browsing.rejected(store.database, asked.view, ROWS + 1, asked.before)
    return Page("rejected", {"asked": asked, "rows": found[:ROWS], "more": found[ROWS:]})


def reject(store: Store, asked: Asked) -> Redirect:
    store.reject(asked.view, [asked.id], undo=asked.undo)
    return Redirect(asked.back)


ROUTES: dict[str, View] = {
    "": overview,
    "documents": documents,
    "documents/{id}": article,
    "documents/{id}/segments/{segment}": segment,
    "facts/{id}": fact,
    "facts/{id}/evidence": evidence,
    "samples/{id}": sample,
    "search": search,
    "edits": edits,
    "edits/{id}": edit,
    "problems": problems,
    "problems/drops": drops,
    "problems/failures": failures,
    "problems/rejected": rejected,
}
