"""One function a view: from what was asked to a template and its values."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Literal, get_args

import msgspec

from afcs_store.cli.page.rendering import Page, Redirect, address, in_article
from afcs_store.db.read import articles, browsing, problems
from afcs_store.document.tree import SectionType
from afcs_store.errors import UsageError
from afcs_store.store import Store
from afcs_store.synthesis.records import Status

ROWS = 50
EDITS = 15
ROWS_OF_LISTED_EDIT = 6
ROWS_OF_EDIT = 1000
MOST_HITS = 400
TITLES = 8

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
    judge: Text = ""
    kind: Text = ""
    verdict: Text = ""
    view: Literal["facts", "samples"] = "facts"
    undo: bool = False
    back: Text = ""
    tell: bool = False
    """Whether to answer a write with what came of it, and not go `back`."""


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
    if asked.title:
        found = browsing.titled(store.database, asked.title, ROWS + 1)
    else:
        found = browsing.documents(store.database, ROWS + 1, asked.after)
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
    title, titles = _title(store, asked.title)
    filters = {"section_type": asked.section_type, "status": asked.status, "title": title}
    hits = []
    if asked.q.strip() and not titles:
        with store.search(
            asked.q,
            section_type=asked.section_type,
            status=asked.status,
            title=title,
            limit=asked.hits + 1,
        ) as rows:
            hits = [dict(zip(rows.columns, row, strict=True)) for row in rows]
    values = {
        "asked": asked,
        "hits": hits[: asked.hits],
        "more": min(asked.hits * 4, MOST_HITS) if hits[asked.hits :] else None,
        "filters": filters,
        "titles": titles,
        "choices": {"section_type": get_args(SectionType), "status": get_args(Status)},
    }
    return Page("search", values)


def _title(store: Store, words: str | None) -> tuple[str | None, list[str]]:
    """The title that some words stand for, or else the titles to choose from."""
    found = browsing.titled(store.database, words, TITLES) if words else []
    titles = list(dict.fromkeys(each.title for each in found))
    if not words or not titles or words in titles:
        return words, []
    if meant := browsing.meant(words, found):
        return meant.title, []
    return (titles[0], []) if len(titles) == 1 else (words, titles)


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


def problem_counts(store: Store, _asked: Asked) -> Page:
    status = store.status()
    values = {
        "status": status,
        "most": ROWS,
        "linked": problems.with_examples(store.database, status.drops[:ROWS]),
        "audited": problems.audited(store.database),
    }
    return Page("problems", values)


def drops(store: Store, asked: Asked) -> Page:
    which = {"stage": asked.stage, "reason": asked.reason}
    found = problems.dropped(store.database, asked.stage, asked.reason, ROWS + 1, asked.before)
    return _examples("drops", asked.stage, asked.reason, found, which)


def failures(store: Store, asked: Asked) -> Page:
    found = problems.failed(store.database, asked.stage, asked.reason, ROWS + 1)
    return _examples("failures", asked.stage, asked.reason, found, None)


def audit(store: Store, asked: Asked) -> Page:
    which = {name: getattr(asked, name) for name in ("recipe", "judge", "kind", "verdict")}
    found = problems.findings(store.database, ROWS + 1, asked.before, **which)
    return _examples("audit", asked.kind.replace("_", " "), asked.verdict, found, which)


def _examples(
    view: str, group: str, reason: str, found: list[problems.Example], query: object
) -> Page:
    """`query` leads to the next page, in a list that has pages."""
    values = {"view": view, "group": group, "reason": reason, "query": query}
    return Page("examples", values | {"examples": found[:ROWS], "more": found[ROWS:]})


def conflicts(store: Store, asked: Asked) -> Page:
    found = problems.conflicts(store.database, ROWS + 1, (asked.after, asked.fact or 0))
    return Page("conflicts", {"asked": asked, "conflicts": found[:ROWS], "more": found[ROWS:]})


def rejected(store: Store, asked: Asked) -> Page:
    found = problems.rejected(store.database, asked.view, ROWS + 1, asked.before)
    return Page("rejected", {"asked": asked, "rows": found[:ROWS], "more": found[ROWS:]})


def reject(store: Store, asked: Asked) -> Page | Redirect:
    store.reject(asked.view, [asked.id], undo=asked.undo)
    return Page("told", {"text": _outcome(store, asked)}) if asked.tell else Redirect(asked.back)


def _outcome(store: Store, asked: Asked) -> str:
    """Say what a fact or sample now is. Undoing a rejection does not always bring it back."""
    name = f"{asked.view[:-1]} {asked.id}"
    if not asked.undo:
        return f"Rejected {name}"
    state: str
    if asked.view == "facts":
        [found] = store.trace_fact(asked.id).facts
        state = found.status if found.state == "current" else found.state
    else:
        state = store.trace(asked.id).samples[0].state
    if state in ("current", "supported"):
        return f"Restored {name}"
    return f"{name.capitalize()} is no longer rejected, but it is {state.replace('_', ' ')}"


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
    "problems": problem_counts,
    "problems/drops": drops,
    "problems/failures": failures,
    "problems/audit": audit,
    "problems/conflicts": conflicts,
    "problems/rejected": rejected,
}
