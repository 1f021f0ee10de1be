"""The extract stage of the `afcs` recipe: long tables and lists are planned, and the rest read."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from afcs_store.synthesis.afcs.options import AfcsOptions
from afcs_store.synthesis.afcs.patterns import LETTERS
from afcs_store.synthesis.afcs.plan import fill_row, make_plan
from afcs_store.synthesis.afcs.read import Reading, read, without_known
from afcs_store.synthesis.afcs.source import Source
from afcs_store.synthesis.failures import extracting
from afcs_store.synthesis.ledger import UNFIT, Ledger, Place, grouped
from afcs_store.synthesis.records import Drop, Extraction, Plan, Result
from afcs_store.synthesis.session import Job, ModelSession

ROWS_WORTH_A_PLAN = {"table": 4, "list": 12}
CHARACTERS_PER_CALL = 1200
CELLS_PER_CALL = 30


def extract(ledger: Ledger, options: AfcsOptions) -> Iterator[Job]:
    if not ledger.unextracted:
        return
    source = ledger.kept(Source)
    plans = grouped(ledger.plans.values(), lambda plan: plan.context)
    planning: set[bytes] = set()
    for places in grouped(ledger.unextracted, lambda place: _table(place, source)).values():
        context, least = places[0].context_hash, ROWS_WORTH_A_PLAN.get(places[0].unit.section_type)
        rows = [place for place in places if least and not ledger.has_been_tried(place)]
        if rows and any(plan.statement for plan in plans[context]):
            yield extracting(rows, ledger, partial(_fill, rows, plans[context], set(), ledger))
        elif least and len(rows) >= least and not plans[context] and _can_be_planned(rows):
            if context not in planning:  # a like table waits for this one's plan
                yield extracting(rows, ledger, partial(_plan, rows, ledger, options))
            planning.add(context)
        else:
            rows = []
        taken = {row.id for row in rows}
        for chunk in chunks(place for place in places if place.id not in taken):
            yield extracting(chunk, ledger, partial(_read, chunk, ledger))


def chunks(places: Iterable[Place]) -> Iterator[list[Place]]:
    """Neighbours, as many as one reply can deal with."""
    chunk: list[Place] = []
    cells = 0
    for place in places:
        is_far = chunk and place.segment.end - chunk[0].position > CHARACTERS_PER_CALL
        if is_far or (chunk and cells + len(place.cells) > CELLS_PER_CALL):
            yield chunk
            chunk, cells = [], 0
        chunk.append(place)
        cells += len(place.cells)
    if chunk:
        yield chunk


def _table(place: Place, source: Source) -> object:
    """Equal for the sentences of a run, and for the rows under one header."""
    return source.run(place), place.context.header


def _can_be_planned(rows: Sequence[Place]) -> bool:
    widths = {len(row.cells) for row in rows}
    return len(widths) == 1 and max(widths) <= len(LETTERS)


async def _read(places: list[Place], ledger: Ledger, session: ModelSession) -> list[Result]:
    done = [Extraction(place.id, ledger.next_reading(place)) for place in places]
    readings = [Reading.of(place, ledger) for place in places]
    if session.is_small:  # it would only repeat what was refused
        readings = [each for each in readings if not each.refused]
    found = await read(readings, ledger.kept(Source), session) if readings else []
    known = [fact for place in places for fact in ledger.facts_by_segment[place.id]]
    return [*done, *without_known(found, known)]


async def _plan(
    rows: list[Place], ledger: Ledger, options: AfcsOptions, session: ModelSession
) -> list[Result]:
    plans, exceptions = await make_plan(rows, ledger, options.threshold, session)
    if reason := plans[0].fallback:
        return [*plans, Drop(f"no plan ({reason})")]
    return [*plans, *await _fill(rows, plans, exceptions, ledger, session)]


async def _fill(
    rows: list[Place], plans: list[Plan], exceptions: set[int], ledger: Ledger, _: ModelSession
) -> list[Result]:
    """A row that gets no fact here is read in the next round."""
    results: list[Result] = []
    for row in rows:
        facts = None if row.id in exceptions else fill_row(plans, row)
        results.append(Extraction(row.id, UNFIT if facts is None else row.plan_hash))
        results += without_known(list(facts or ()), ledger.facts_by_segment[row.id])
    return results
