"""`afcs status`: what the store holds, what is left to do, and what went wrong."""

import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from afcs_store.cli.output import counted, json_option, print_json, print_table, printable

if TYPE_CHECKING:
    from afcs_store.db.read.status import Reason, Status

ROWS_SHOWN = 12
WATCH_SECONDS = 2


@click.command()
@click.option("--watch", is_flag=True, help=f"Show it again every {WATCH_SECONDS} seconds.")
@json_option
def status(watch: bool, as_json: bool) -> None:
    """Show progress, workers, cost, drops and failures."""
    from afcs_store import Store

    show = print_json if as_json else _show
    with Store() as store:
        if not watch:
            show(store.status())
            return
        try:
            while True:
                found = store.status()
                if not as_json:
                    click.clear() if sys.stdout.isatty() else click.echo()
                show(found)
                time.sleep(WATCH_SECONDS)
        except KeyboardInterrupt:
            return  # the only way to end it, so no failure


def _show(found: "Status") -> None:
    click.echo(f"Documents  {found.documents:,}")
    click.echo(f"Facts      {_summed(found.facts)}")
    for recipe, covered in found.coverage.items():
        owner = f"{printable(recipe)}: " if len(found.coverage) > 1 else ""
        click.echo(f"Covered    {owner}{covered}")
    click.echo(f"Samples    {_summed(found.samples)}")
    click.echo(f"Tokens     {_summed(found.tokens)}")
    if not found.tasks:
        click.echo("Tasks      none")
    elif found.seconds_left is not None:
        click.echo(f"Time left  about {span(found.seconds_left)}")
    click.echo(f"Workers    {len(found.workers) or 'none'}")
    _show_work(found)
    _show_reasons("Drops (the drops view has all)", found.drops)
    _show_reasons("Failures (see the failures and tasks views; `afcs retry`)", found.failures)


def _show_work(found: "Status") -> None:
    stages = [
        (s.stage, s.pending, s.running, s.failed, s.jobs, s.jobs_per_second, span(s.seconds_left))
        for s in found.tasks
    ]
    _table("Tasks", "stage, pending, running, failed, jobs left, jobs/s, time left", stages)
    workers = [
        (w.host, str(w.pid), w.model, w.tasks, w.in_flight, round(w.tokens_per_second))
        for w in found.workers
    ]
    _table("Workers", "host, pid, model, tasks, calls in flight, tokens/s", workers)
    usage = [
        (u.recipe, u.stage, u.model, u.calls, u.prompt_tokens, u.output_tokens) for u in found.usage
    ]
    _table("Usage", "recipe, stage, model, calls, prompt tokens, output tokens", usage)


def _show_reasons(heading: str, reasons: Iterable["Reason"]) -> None:
    _table(heading, "stage, reason, count", [(r.stage, r.reason, r.count) for r in reasons])


def _table(heading: str, columns: str, rows: Sequence[Sequence[object]]) -> None:
    """The first rows, then one for the rest, then the total of all."""
    if not rows:
        return
    shown = list(rows[:ROWS_SHOWN])
    if rest := rows[ROWS_SHOWN:]:
        shown.append(_sum(f"{len(rest):,} more", rest))
    if len(rows) > 1:
        shown.append(_sum("total", rows))
    click.secho(f"\n{heading}", bold=True)
    names = columns.split(", ")
    cells = (_aligned(name, each) for name, *each in zip(names, *shown, strict=True))
    print_table(names, zip(*cells, strict=True))


def _aligned(name: str, values: Sequence[object]) -> Sequence[object]:
    """Tokens run into the billions, so numbers get their commas."""
    if not isinstance(values[0], int | float):
        return values
    texts = [f"{value:,.2f}" if isinstance(value, float) else f"{value:,}" for value in values]
    return [text.rjust(max(map(len, (name, *texts)))) for text in texts]


def _sum(label: str, rows: Sequence[Sequence[object]]) -> list[object]:
    _, *columns = zip(*rows, strict=True)
    return [label, *(sum(each) if isinstance(each[0], int | float) else "" for each in columns)]


def _summed(counts: dict[str, int]) -> str:
    return f"{sum(counts.values()):,}: {counted(counts)}" if len(counts) > 1 else counted(counts)


def span(seconds: int | None) -> str:
    """Such as "3 h 20 min": the largest unit that it reaches, and the next."""
    if seconds is None:
        return ""
    minutes, hours, days = seconds // 60, seconds // 3600, seconds // 86400
    if days:
        return f"{days:,} d {hours % 24} h"
    if hours:
        return f"{hours} h {minutes % 60} min"
    return f"{minutes} min {seconds % 60} s" if minutes else f"{seconds} s"
