"""Compare recipes on held-out data: `python -m benchmarks.recipes`. See docs/evaluation.md."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import click
from msgspec.structs import replace

from afcs_store import sources
from afcs_store.cli.output import print_table
from afcs_store.document.tree import Document
from afcs_store.evaluation import recall
from afcs_store.evaluation.gold import Passage, read_gold
from afcs_store.evaluation.recall import RecipeRun
from afcs_store.sources.record import Parsed, Record
from afcs_store.synthesis.recipes.registry import RECIPES
from afcs_store.synthesis.records import STAGES
from afcs_store.workers import evaluate_verify
from afcs_store.workers.evaluation.scratch import run_recipe, scratch_store
from benchmarks.recipe_figures import Cost, Figure, dump, fact_figures, sample_figures

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ARTICLES = "wikipedia/finewiki_derived/000_00000.parquet"
TUNED_ON = {
    *("Yoshua Bengio", "Matryoshka doll", "Foobar", "Ciro Immobile", "Brian May", "Squirrel"),
    *("Eurovision Song Contest 2023", "Angela Merkel", "Vitis", "Shakira"),
    *("ISO/IEC 8859-2", "Body mass index"),
}


class Part(NamedTuple):
    size: int
    """Articles, sentences or labelled items, by default."""
    file: str | None = None
    compares: bool = False
    """Whether every recipe runs on it by default. The paper's is too dear to run on all."""
    generates: bool = True


PARTS = {
    "articles": Part(2, compares=True),
    "squad": Part(3, "recall_squad", compares=True),
    "density": Part(3),
    "redocred": Part(2, "recall_redocred", generates=False),
    "propsegment": Part(1, "recall_propsegment", generates=False),
    "wtq": Part(3, "tables_wtq", generates=False),
    "infotabs": Part(5, "tables_infotabs", generates=False),
    "verify-vitaminc": Part(60, "verify_vitaminc_real"),
    "verify-infotabs": Part(60, "verify_infotabs"),
}
DENSITY_CUTS = ((2, 0), (6, 2), (14, 14))
"""Sentences and rows, taken in turn, that aim at the three density buckets."""
LONGEST_ROW = 200
"""Characters. One list item can be as long as a page, and would use up the run's time."""


class Selection(NamedTuple):
    data: Path
    sentences: int
    rows: int
    seed: int


@cache
def held_out(selection: Selection) -> list[tuple[Record, Document]]:
    """The articles that nothing was tuned on, in a seeded order, with the most varied first."""
    records = [r for r in sources.read([str(selection.data / ARTICLES)]) if isinstance(r, Record)]
    parsed = ((record, record.parse()) for record in records)
    articles = [(r, p.document) for r, p in parsed if isinstance(p, Parsed)]
    articles = [article for article in articles if article[1].title not in TUNED_ON]
    random.Random(selection.seed).shuffle(articles)
    return sorted(articles, key=lambda each: -len({unit.section_type for unit in each[1].units}))


def with_segments(record: Record, document: Document, starts: set[int]) -> Record:
    units = (
        replace(unit, segments=tuple(s for s in unit.segments if s.start in starts))
        for unit in document.units
    )
    cut = replace(document, units=tuple(unit for unit in units if unit.segments))
    return replace(record, parse=partial(Parsed, cut))


def opening(document: Document, sentences: int, rows: int) -> Iterator[int]:
    """Where the first sentences start, and the first fields, items, rows and numeric sentences."""
    left = Counter(prose=sentences, numeric=rows // 2, infobox=rows, list=rows, table=rows)
    for unit in document.units:
        kind = unit.section_type
        taken = [s for s in unit.segments if unit.is_prose or len(s.text) <= LONGEST_ROW]
        taken = taken[: left[kind]]
        left[kind] -= len(taken)
        yield from (segment.start for segment in taken)


def articles_of(name: str, size: int, selection: Selection) -> tuple[list[Record], str]:
    """The part's records, and a line that says how they were cut."""
    articles = held_out(selection)
    cuts = DENSITY_CUTS if name == "density" else ((selection.sentences, selection.rows),)
    chosen = articles[PARTS["articles"].size if name == "density" else 0 :][:size]
    records, told = [], []
    for index, (record, document) in enumerate(chosen):
        sentences, rows = cuts[index % len(cuts)]
        records.append(with_segments(record, document, set(opening(document, sentences, rows))))
        told.append(f"{document.title} ({sentences}, {rows})")
    return records, f"cut to their first (sentences, short rows of each kind): {'; '.join(told)}"


def measure_recipe(
    part: Part, records: Sequence[Record], passages: Sequence[Passage], recipe: str
) -> tuple[RecipeRun, list[Figure]]:
    with scratch_store() as store:
        trial = run_recipe(store, records, recipe, STAGES if part.generates else STAGES[:2])
        coverage = store.coverage([recipe])
    figures: list[Figure] = []
    if passages:
        found = recall.report(passages, trial, samples=part.generates)
        figures.append(("gold found in supported facts", found.in_facts))
        figures += [("gold found in samples", found.in_samples)] if part.generates else []
    figures += fact_figures(trial)
    figures += sample_figures(trial, coverage) if part.generates else []
    return trial, figures


def run_verifier(file: Path, size: int, recipe: str) -> Iterator[Figure]:
    for name, free_checks in (("whole stage", True), ("verifier alone", False)):
        report = evaluate_verify(
            file, recipe=recipe, free_checks=free_checks, split="test", limit=size
        )
        yield "verifier", report.verifier
        yield f"{name}: keeps true", report.agreement.keeps_true
        yield f"{name}: rejects false", report.agreement.rejects_false
        yield f"{name}: balanced accuracy", report.agreement.balanced_accuracy


def run_part(name: str, size: int, recipes: Sequence[str], selection: Selection) -> list[RecipeRun]:
    part = PARTS[name]
    file = selection.data / "gold" / f"{part.file}.jsonl"
    about = f"up to {size} items of the test split of {file.name}"
    if name.startswith("verify"):
        show(name, about, {recipe: [*run_verifier(file, size, recipe)] for recipe in recipes})
        return []
    passages = read_gold(file, Passage, "test", size) if part.file else []
    records = [recall.record_of(passage, position) for position, passage in enumerate(passages)]
    if not part.file:
        records, about = articles_of(name, size, selection)
    runs = {recipe: measure_recipe(part, records, passages, recipe) for recipe in recipes}
    show(name, about, {recipe: figures for recipe, (_, figures) in runs.items()})
    return [trial for trial, _ in runs.values()]


def show(name: str, about: str, figures: dict[str, list[Figure]]) -> None:
    columns = [dict(each) for each in figures.values()]
    rows = []
    for label in dict.fromkeys(label for column in columns for label in column):
        values = [column.get(label) for column in columns]
        rows.append([label, *("" if v is None else str(v) for v in values), ratio(values)])
    click.echo(f"\n## {name}: {about}")
    print_table(["", *figures, "first / last" if len(figures) > 1 else ""], rows)


def ratio(values: Sequence[object]) -> str:
    match values:
        case [Cost(spent, count), *_, Cost(other_spent, other_count)] if count and other_count:
            return f"{(spent / count) / (other_spent / other_count):.3f}"
        case _:
            return ""


def sizes(
    _context: click.Context, _option: click.Parameter, given: Sequence[str]
) -> dict[str, int]:
    chosen = {}
    for name, _, size in (each.partition("=") for each in given or PARTS):
        if name not in PARTS or (size and not (size.isdecimal() and int(size))):
            raise click.BadParameter(f"write NAME or NAME=SIZE, with one of {', '.join(PARTS)}.")
        chosen[name] = int(size or PARTS[name].size)
    return chosen


@click.command(epilog="Parts: " + ", ".join(f"{name}={p.size}" for name, p in PARTS.items()))
@click.option("--part", "parts", metavar="NAME[=SIZE]", multiple=True, callback=sizes)
@click.option(
    "--recipe",
    "recipes",
    type=click.Choice(list(RECIPES)),
    multiple=True,
    help="Run these on every part. By default afcs-paper runs only on articles and squad.",
)
@click.option("--sentences", default=3, show_default=True, help="Of each of the articles.")
@click.option("--rows", default=2, show_default=True, help="Likewise fields, items and rows.")
@click.option("--seed", default=0, show_default=True)
@click.option("--data", default=DATA, type=click.Path(exists=True, path_type=Path))
@click.option("--dump", "folder", metavar="DIR", type=Path, help="Write lists for reading.")
@click.option("--dump-size", default=50, show_default=True, help="Entries a list.")
def main(
    parts: dict[str, int],
    recipes: Sequence[str],
    folder: Path | None,
    dump_size: int,
    **options: object,
) -> None:
    """Run recipes on the engine that the environment names, and print their figures."""
    selection = Selection(**options)
    runs_made: list[RecipeRun] = []
    for name, size in parts.items():
        default = ["afcs", "afcs-paper"] if PARTS[name].compares else ["afcs"]
        runs_made += run_part(name, size, recipes or default, selection)
        # After every part, so that a run that is stopped leaves its lists.
        for recipe in {trial.recipe for trial in runs_made} if folder else ():
            own = [trial for trial in runs_made if trial.recipe == recipe]
            dump(own, folder / recipe, dump_size, selection.seed)
    models = sorted({used.model for trial in runs_made for used in trial.usage})
    click.echo(f"\nModels: {', '.join(models)}" if models else "")


if __name__ == "__main__":
    main()
