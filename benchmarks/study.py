"""The texts that `methods` and `learning` study, and the store in which both keep what was made."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click

from afcs_store import Store, sources
from afcs_store.errors import AfcsError
from afcs_store.evaluation.gold import Passage, Split, read_gold
from afcs_store.settings import load_settings
from afcs_store.sources.record import Record
from afcs_store.workers import WorkReport
from afcs_store.workers.evaluation.compare import record_of
from afcs_store.workers.evaluation.scratch import scratch_store, work_through

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
BASE_MODEL = "HuggingFaceTB/SmolLM2-135M"
LARGEST_TABLE = 700
"""In characters, so that no one table takes the run's time."""
ARTICLES = (
    "Alexander_Y_Type",
    "Ewelina_Sętowska-Dryk",
    "Alsea_(company)",
    "2018–19_Austrian_Football_Bundesliga",
    "List_of_earthquakes_in_Canada",
    "2012_BDO_World_Darts_Championship",
)
"""Short articles that have prose and over a dozen rows of tables. They are read whole."""
LOG_EVERY = 30


@dataclass(frozen=True)
class Study:
    data: Path
    home: Path
    squad: int
    tables: int
    infoboxes: int
    redo: Sequence[str]
    expansion: dict[str, float]

    @cached_property
    def gold(self) -> dict[str, list[Passage]]:
        """From the test split. A smaller size takes the first of a larger size's items."""
        tables = list(filter(_is_small_with_header, self.read("tables_wtq", "test")))
        parts = {
            "SQuAD": in_turns(self.read("recall_squad", "test"))[: self.squad],
            "WikiTableQuestions": tables[: self.tables],
            "InfoTabS": self.read("tables_infotabs", "test")[: self.infoboxes],
        }
        return {name: passages for name, passages in parts.items() if passages}

    @property
    def records(self) -> list[Record]:
        return [record_of(passage) for part in self.gold.values() for passage in part]

    def read(self, name: str, split: Split) -> list[Passage]:
        return read_gold(self.data / "gold" / f"{name}.jsonl", Passage, split)

    def articles(self, count: int) -> list[Record]:
        files = [f"{self.data}/wikipedia/wikitext/{name}.wiki" for name in ARTICLES[:count]]
        return list(sources.read(files)) if files else []

    @contextmanager
    def store(self, records: Sequence[Record], recipes: Sequence[str]) -> Iterator[Store]:
        """The store, once the recipes are done. If they already are, no model is needed."""
        rations = {name: {"expansion": most} for name, most in self.expansion.items()}
        try:
            with scratch_store(load_settings(recipes=rations), self.home) as store:
                for recipe in self.redo:
                    _start_over(store, recipe)
                store.ingest_records(records, recipes=recipes)
                queued = store.sql("SELECT DISTINCT recipe FROM tasks WHERE state <> 'failed'")
                if due := sorted({name for (name,) in queued}.intersection(recipes)):
                    work_through(store, records, due, progress=_logger(), repin=bool(self.redo))
                yield store
        except AfcsError as error:
            raise click.ClickException(str(error)) from None


def in_turns(passages: Iterable[Passage]) -> list[Passage]:
    """One from each article, then a second from each, and so on."""
    seen: Counter[str | None] = Counter()

    def turn(passage: Passage) -> int:
        seen[passage.title] += 1
        return seen[passage.title]

    return sorted(passages, key=turn)


def _is_small_with_header(table: Passage) -> bool:
    """Some grids have data where the header should be, and nothing can be asked of those."""
    header = table.grid[0]
    is_named = len(set(header)) == len(header) and not any(name[:1].isdigit() for name in header)
    return is_named and sum(len(cell) for row in table.grid for cell in row) <= LARGEST_TABLE


def _start_over(store: Store, recipe: str) -> None:
    """Its cost starts over too, or the old run would be charged to the new samples."""
    store.redo("extract", recipes=[recipe])
    with store.database.begin() as connection:
        connection.exec_driver_sql("DELETE FROM afcs.usage WHERE recipe = %s", (recipe,))


def _logger() -> Callable[[WorkReport], None]:
    started = logged = time.monotonic()

    def log(report: WorkReport) -> None:
        nonlocal logged
        if (now := time.monotonic()) - logged >= LOG_EVERY:
            logged = now
            done = f"{report.output_tokens:,} output tokens, {report.jobs:,} jobs"
            click.echo(f"{now - started:.0f} s: {done}, about {report.jobs_left:,} left", err=True)

    return log


def print_markdown(heading: str, rows: Iterable[Sequence[object]]) -> None:
    """The first row is the header."""
    header, *body = rows
    click.echo(f"\n{heading}\n")
    for row in (header, ["---", *["--:"] * (len(header) - 1)], *body):
        click.echo(f"| {' | '.join(map(str, row))} |")


def _rations(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> object:
    try:
        return {name: float(most) for name, most in (each.split("=") for each in given)}
    except ValueError:
        raise click.BadParameter("write RECIPE=TIMES, as in entigraph=4.") from None


def study_options(command: Callable[..., None]) -> Callable[..., None]:
    """One for each field of `Study`."""
    size = {"type": click.IntRange(min=0), "show_default": True}
    for option in (
        click.option("--data", default=DATA, type=click.Path(exists=True, path_type=Path)),
        click.option("--redo", metavar="RECIPE", multiple=True, help="Make its samples anew."),
        click.option(
            "--expansion",
            metavar="RECIPE=TIMES",
            multiple=True,
            default=["entigraph=4"],
            show_default=True,
            callback=_rations,
            help="Stop on each document once the samples are this many times as long as it.",
        ),
        click.option("--infoboxes", default=3, help="From InfoTabS.", **size),
        click.option("--tables", default=4, help="From WikiTableQuestions.", **size),
        click.option("--squad", default=22, help="Paragraphs.", **size),
        click.option("--home", required=True, type=Path, help="Keeps the store, to resume from."),
    ):
        command = option(command)
    return command
