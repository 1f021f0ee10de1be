"""`afcs work`: run a worker."""

import logging
import sys
import time
from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.logs import log_option, tell
from afcs_store.cli.options import TOKENS, model_options, open_store, recipe_option, stacked
from afcs_store.cli.output import json_option, print_result, progress_bar

if TYPE_CHECKING:
    from afcs_store import Store
    from afcs_store.workers import WorkReport

STAGE = click.Choice(["extract", "verify", "generate", "embed"])
LOG_EVERY = 30
"""Seconds between lines of progress where there is no terminal for a bar."""


concurrency_option = click.option(
    "--concurrency", type=click.IntRange(min=1), metavar="N", help="Calls in flight."
)
work_options = stacked(
    model_options,
    concurrency_option,
    click.option("--max-tokens", type=TOKENS, help="Stop after about this many, prompts included."),
    click.option("--keep-calls", is_flag=True, help="Save prompts and replies in the calls view."),
    click.option(
        "--metrics",
        metavar="[HOST:]PORT",
        help="Serve Prometheus metrics. On loopback only, unless a host is named.",
    ),
    click.option("--ray", "on_ray", is_flag=True, help="Use the GPUs of a whole Ray cluster."),
    click.option(
        "--gpus-per-worker",
        type=click.IntRange(min=1),
        metavar="N",
        help="With --ray. By default, as many as the engine takes.",
    ),
)


@click.command()
@click.option("--drain", is_flag=True, help="End when no task or ingest is left.")
@click.option(
    "--stage",
    "stages",
    type=STAGE,
    multiple=True,
    help="Only this stage. `embed` turns embedding on.",
)
@recipe_option
@work_options
@click.option(
    "--lease",
    type=click.FloatRange(min=1),
    default=60,
    metavar="SECONDS",
    help="How long a dead worker's tasks wait.  [default: 60]",
)
@click.option("--repin", is_flag=True, help="Pin this model and these prompts for new work.")
@json_option
@log_option
def work(as_json: bool, **options: Any) -> None:
    """Claim tasks and run them on the model, with every GPU. Start as many as you like."""
    with open_store(options) as store:
        report = work_with_progress(store, **options)
    print_result(report, describe(report), as_json)
    is_unfinished = options["drain"] and report.stopped_by == "signal"
    sys.exit(has_failed(report) or is_unfinished)


def work_with_progress(
    store: "Store", on_ray: bool = False, gpus_per_worker: int | None = None, **options: Any
) -> "WorkReport":
    from afcs_store.workers.fleet import work_on_node
    from afcs_store.workers.fleet.worker import spare_the_collector

    if gpus_per_worker and not on_ray:
        raise click.UsageError("--gpus-per-worker is for --ray. Add that, or leave this out.")
    spare_the_collector()
    logged = time.monotonic()
    with progress_bar(time_left=False) as bar:
        task = bar.add_task("Loading the model", total=None)

        def show(report: "WorkReport") -> None:
            nonlocal logged
            line, total = describe_progress(report), report.jobs + report.jobs_left
            bar.update(task, description=line, completed=report.jobs, total=total or None)
            now = time.monotonic()
            if bar.disable and report.jobs and report.jobs_left and now - logged >= LOG_EVERY:
                tell(line, **asdict(report))
                logged = now

        if on_ray:
            from afcs_store.workers.ray import work_on_ray

            return work_on_ray(store, show, gpus_per_worker, **options)
        return work_on_node(store, show, **options)


def describe_progress(report: "WorkReport") -> str:
    made = f"{report.facts:,} facts, {report.samples:,} samples, {report.calls:,} calls"
    made = f"{report.embedded:,} facts embedded" if report.embedded else made
    if not report.seconds_left:
        return made
    return f"{made}; about {timedelta(seconds=round(report.seconds_left))} left"


def has_failed(report: "WorkReport") -> bool:
    if report.failed_tasks or report.failures:
        tell(
            f"Failed: {report.failed_tasks:,} tasks, and {report.failures:,} segments or facts "
            "that the model gave no usable reply for. See `afcs status`, then `afcs retry`.",
            logging.ERROR,
        )
    return bool(report.failed_tasks or report.failures)


def describe(report: "WorkReport") -> str:
    ending = {None: "", "budget": " The budget is spent.", "signal": " Stopped by a signal."}
    embedded = f"Embedded {report.embedded:,} facts." if report.embedded else ""
    if embedded and not report.calls:
        return embedded + ending[report.stopped_by]
    return (
        f"Made {report.facts:,} facts and {report.samples:,} samples in {report.calls:,} calls: "
        f"{report.prompt_tokens:,} prompt tokens and {report.output_tokens:,} output tokens."
        f"{embedded and ' '}{embedded}{ending[report.stopped_by]}"
    )
