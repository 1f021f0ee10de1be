"""Runs `afcs audit` and `afcs coverage --judge`, in which a judge model reads a store's corpus."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from afcs_store.db.core import declarations
from afcs_store.db.read import comparison
from afcs_store.db.read.comparison import FinishedDocument
from afcs_store.db.write import audits
from afcs_store.errors import UsageError
from afcs_store.evaluation.audit import checks, source, verdicts
from afcs_store.evaluation.audit.coverage import search
from afcs_store.evaluation.audit.figures import AuditReport, JudgeReport, figures
from afcs_store.evaluation.audit.judge import GRADES, NO_SAMPLE, Judge, Progress
from afcs_store.evaluation.audit.verdicts import Drawn
from afcs_store.evaluation.gold import Claim, SourceFact, read_gold
from afcs_store.evaluation.rates import Rate
from afcs_store.settings import Settings
from afcs_store.store import Store
from afcs_store.synthesis.ledger import grouped
from afcs_store.synthesis.recipes.registry import DEFAULT
from afcs_store.workers.blocking import run_blocking
from afcs_store.workers.evaluation.compare import finished_documents, used_recipes
from afcs_store.workers.evaluation.models import judge_settings, open_session

MOST_PARTS = 10_000
"""The documents of all of them are held in memory."""

Facts = dict[int, list[SourceFact]]
"""By document id."""


def audit(
    store: Store,
    recipes: Sequence[str] = (),
    *,
    sample: int = 100,
    grade: int = 1000,
    seed: int = 0,
    judge_model: str | None = None,
    judge_url: str | None = None,
    reference: str | Path | None = None,
    save_reference: str | Path | None = None,
    progress: Progress | None = None,
) -> AuditReport:
    """Have a judge measure what recipes cover of a sample of the source, and what they get wrong.

    The verdicts are stored in the view `audits`.
    """
    if not 1 <= sample <= MOST_PARTS or grade < 0:
        raise UsageError(f"Give a --sample from 1 to {MOST_PARTS:,}, and a --grade of 0 or more.")
    saved = _new_file(Path(save_reference), bool(reference)) if save_reference else None
    given = read_gold(Path(reference), SourceFact) if reference else []
    recipes = used_recipes(store, recipes)
    ids = comparison.ids_titled(store.database, [fact.title for fact in given]) if given else None
    if ids == []:
        raise UsageError(f"No document has a title that {reference} names. Ingest its documents.")
    documents = finished_documents(store, recipes, ids, len(ids) if ids else sample, seed)
    parts = source.draw(documents, sample, seed)
    drawn = [Drawn(each, parts[each.id]) for each in documents if given or parts[each.id]]

    async def run() -> AuditReport:
        settings = judge_settings(store.settings, judge_model, judge_url)
        async with _open_judge(settings, progress) as judge:
            # The source's facts are listed before the judge has seen any recipe's work.
            (facts, unlisted), finding, grading = await asyncio.gather(
                _source_facts(judge, drawn, given, saved),
                checks.of_coverage(judge),
                checks.of_grading(judge),
            )
            calls = await asyncio.gather(
                *(
                    verdicts.coverage(judge, document, recipe, facts[document.id])
                    for recipe in recipes
                    for document, _ in drawn
                ),
                *(
                    verdicts.grades(judge, what, drawn, recipe, grade, seed)
                    for recipe in recipes
                    for what in GRADES
                ),
            )
        found = [verdict for call in calls for verdict in call]
        return AuditReport(
            judge=judge.session.model.name,
            checks={"coverage": finding, "grading": grading},
            documents=len(drawn),
            parts=sum(len(each.parts) for each in drawn),
            figures=list(figures(found)),
            verdicts=found,
            unjudged=unlisted + sum(each.verdict is None for each in found),
            faults=dict(judge.faults),
            unmatched=len(set(given).difference(*facts.values())),
            usage=dict(sum(judge.session.usage.values(), Counter())),
        )

    report = run_blocking(run())
    audits.save(store.database, report.judge, [asdict(v) for v in report.verdicts if v.verdict])
    return report


def judge_coverage(
    store: Store,
    recipes: Sequence[str] = (),
    *,
    facts_of: str = DEFAULT,
    sample: int = 200,
    seed: int = 0,
    pairs: str | Path | None = None,
) -> JudgeReport:
    """Have the store's model look for a sample of one recipe's facts in each recipe's text.

    `pairs` is a file of labelled claims to check the judge on, in place of the built-in pairs.
    """
    database = store.database
    declarations.known(database, [facts_of, *recipes])
    labelled = _labelled(Path(pairs)) if pairs else checks.PAIRS
    recipes = recipes or comparison.recipes_in_use(database)
    facts = comparison.statements(database, facts_of, recipes, sample, seed)
    if not facts:
        raise UsageError(
            f"The recipe {facts_of} has no supported fact in a document that was ingested for "
            f"{' and '.join(recipes) or 'it'}. Run `afcs work`, or check --recipe and --facts-of."
        )
    texts = {recipe: comparison.texts(database, recipe, list(facts)) for recipe in recipes}

    async def look(judge: Judge, recipe: str) -> list[int | None]:
        calls = (search(judge, facts[id], samples) for id, samples in texts[recipe].items())
        return [at for call in await asyncio.gather(*calls) for at in call]

    async def run() -> JudgeReport:
        async with _open_judge(store.settings) as judge:
            check = await checks.of_coverage(judge, labelled)
            found = await asyncio.gather(*(look(judge, recipe) for recipe in texts))
        rates = (Rate.of(at != NO_SAMPLE for at in own if at is not None) for own in found)
        return JudgeReport(
            model=judge.session.model.name,
            check=check,
            facts_of=facts_of,
            covered=dict(zip(texts, rates, strict=True)),
            no_reply=sum(own.count(None) for own in found),
        )

    return run_blocking(run())


@asynccontextmanager
async def _open_judge(settings: Settings, progress: Progress | None = None) -> AsyncIterator[Judge]:
    async with open_session(settings) as (session, concurrency):
        yield Judge(session, concurrency, progress)


async def _source_facts(
    judge: Judge, drawn: list[Drawn], given: list[SourceFact], saved: Path | None
) -> tuple[Facts, int]:
    """The given facts or else the judge's, and the number of parts that it could not list."""
    if given:
        by_title = grouped(given, lambda fact: fact.title)
        return {each.id: _of_document(by_title[each.title], each) for each, _ in drawn}, 0
    listed = await asyncio.gather(*(verdicts.source_facts(judge, each) for each in drawn))
    facts = {each.document.id: own for each, (own, _) in zip(drawn, listed, strict=True)}
    if saved and any(facts.values()):
        _save(saved, [fact for own in facts.values() for fact in own])
    return facts, sum(failed for _, failed in listed)


def _of_document(facts: list[SourceFact], document: FinishedDocument) -> list[SourceFact]:
    return [f for f in facts if f.source_id is None or str(f.source_id) == document.source_id]


def _new_file(path: Path, has_reference: bool) -> Path:
    if has_reference:
        raise UsageError("With --reference no facts are listed. Leave out --save-reference.")
    if path.exists() or not path.parent.is_dir():
        raise UsageError(
            f"{path} exists already, or its folder does not. Name a new file for "
            "--save-reference, or read this one with --reference."
        )
    return path


def _save(path: Path, facts: list[SourceFact]) -> None:
    try:
        path.write_bytes(msgspec.json.Encoder().encode_lines(facts))
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Name another file.") from None


def _labelled(file: Path) -> list[list[checks.Pair]]:
    """A call for each claim, since one's evidence can state another."""
    items = [item for item in read_gold(file, Claim) if item.label]
    if len({item.is_true for item in items}) < 2:
        raise UsageError(f"{file} cannot check a judge. Give it both true and false labels.")
    return [
        [checks.Pair(i.claim, f"{i.title or ''}\n{i.evidence}", bool(i.is_true))] for i in items
    ]
