"""The views of the web page as cases: each one's queries and its HTML, without the HTTP.

By itself, this times the views of one very long article: `python -m benchmarks.scale.pages`.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from afcs_store import Store
from afcs_store.cli.page import views
from afcs_store.cli.page.rendering import Renderer
from afcs_store.db.server import embedded
from benchmarks.scale import fill, throughput
from benchmarks.scale.cases import Case, Probe, Steps

PARAGRAPHS = 1000
ROWS = 5000
RUNS = 7

_renderer = Renderer("/")


def page(view: views.View, asked: Callable[[Probe], dict[str, object]] = lambda _: {}) -> Case:
    def case(probe: Probe) -> Steps:
        given = views.asked(asked(probe))
        yield lambda: _renderer.response(view(probe.store, given))

    return case


def _place(probe: Probe) -> dict[str, object]:
    [fact] = probe.store.trace_fact(probe.fact_id).facts
    return {"id": probe.document_id, "segment": fact.segment_id}


def _commonest(kind: str, stage: str) -> Callable[[Probe], dict[str, object]]:
    def asked(probe: Probe) -> dict[str, object]:
        reasons = (each for each in getattr(probe.store.status(), kind) if each.stage == stage)
        return {"stage": stage, "reason": next((each.reason for each in reasons), "none")}

    return asked


OF_AN_ARTICLE: dict[str, Case] = {
    "An article": page(views.article, _place),
    "A click on a segment": page(views.segment, _place),
    "A fact": page(views.fact, lambda p: {"id": p.fact_id}),
    "A sample": page(views.sample, lambda p: {"id": p.sample_id}),
}
PAGES: dict[str, Case] = {
    "Overview": page(views.overview),
    "Documents, from a title": page(views.documents, lambda p: {"title": p.title}),
    **OF_AN_ARTICLE,
    "Search": page(views.search, lambda p: {"q": p.title.split(" (")[0]}),
    "Edits": page(views.edits),
    "One document's edits": page(views.edits, lambda p: {"document": p.document_id}),
    "Problems": page(views.problem_counts),
    "Dropped samples": page(views.drops, _commonest("drops", "generate")),
    "Dropped facts": page(views.drops, _commonest("drops", "verify")),
    "Failures": page(views.failures, _commonest("failures", "generate")),
    "Rejected facts": page(views.rejected),
}


def long_article() -> str:
    paragraphs = (
        f"## Season {n}\n\nThe Varn Rovers won {n + 2} games in Leeds. "
        f"Mara Quill scored {n + 7} goals for the Varn Rovers."
        for n in range(PARAGRAPHS)
    )
    rows = "".join(f"| Ship {n} | {1500 + n % 500} | Port {n % 97} |\n" for n in range(ROWS))
    return "\n\n".join([*paragraphs, f"## Ships\n\n| Name | Built | Home |\n|-|-|-|\n{rows}"])


def _milliseconds(case: Case, probe: Probe) -> float:
    call, start = next(case(probe)), time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1000


def _time_long_article(url: str) -> None:
    with Store(url) as store:
        fill.ingest(store, [{"id": "long", "title": "Long", "text": long_article()}])
        throughput.drain(url)
        [(facts, middle)] = store.sql("SELECT count(*), avg(id)::bigint FROM facts")
        [(sample,)] = store.sql("SELECT max(id) FROM samples")
        probe = Probe(store, 1, "long", "Long", "", middle, sample)
        print(f"| | One article of {facts:,} facts |\n|---|--:|")
        for name, case in OF_AN_ARTICLE.items():
            print(f"| {name} | {median(_milliseconds(case, probe) for _ in range(RUNS)):.0f} ms |")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        try:
            _time_long_article(embedded.start(Path(home)))
        finally:
            embedded.stop(Path(home))


if __name__ == "__main__":
    main()
