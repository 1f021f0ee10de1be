"""What a small model learns from each recipe: `python -m benchmarks.learning`."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import msgspec
import numpy as np
import pyarrow.parquet as pq

from afcs_store import Store
from afcs_store.db.read.comparison import ids_of
from afcs_store.evaluation.rates import Estimate, Rate, bootstrap
from afcs_store.hashing import digest
from afcs_store.sources.questions import Question
from benchmarks.learning.questions import groups
from benchmarks.learning.training import Outcome, Training, train_and_ask
from benchmarks.study import BASE_MODEL, Study, print_markdown, study_options

RECIPES = ("raw", "wrap", "nemotron-cc", "afcs-paper", "afcs")
UNTRAINED = "untrained"
WINDOW = 256


def exported(store: Store, recipe: str, ids: list[int], model: str, tokens: int) -> np.ndarray:
    """Exactly as many windows for each recipe. A smaller corpus is shuffled anew and repeated."""
    with TemporaryDirectory() as scratch:
        store.export(
            folder := Path(scratch) / "release",
            format="packed",
            sequence_length=WINDOW,
            tokenizer=model,
            recipe=(recipe,),
            where=f"document_id IN ({', '.join(map(str, ids))})",
            tokens=tokens + 8 * WINDOW,  # an export stops short of a sample that does not fit
            repeat=True,
        )
        shards = pq.read_table(sorted(map(str, folder.glob("windows/train/*.parquet"))))
    full = [row["input_ids"] for row in shards.to_pylist() if row["length"] == WINDOW]
    if len(full) < tokens // WINDOW:
        raise click.ClickException(f"The export of {recipe} has only {len(full)} windows.")
    return np.array(full[: tokens // WINDOW])


def outcome(
    folder: Path, training: Training, windows: np.ndarray, questions: list[Question]
) -> Outcome:
    """Kept under all that it follows from, so that only a recipe that has changed trains again."""
    file = folder / f"{digest(training, windows.tobytes(), questions).hex()}.json"
    if not file.exists():
        folder.mkdir(exist_ok=True)
        file.write_bytes(msgspec.json.encode(train_and_ask(training, windows, questions)))
    return msgspec.json.decode(file.read_bytes(), type=Outcome)


def rows(outcomes: dict[str, Outcome], part: slice) -> Iterator[list[str]]:
    """Each difference is taken question by question."""
    *_, last = outcomes
    correct = {name: np.array(each.correct[part], int) for name, each in outcomes.items()}
    likely = {name: np.array(each.likelihood[part]) for name, each in outcomes.items()}

    def gains(name: str, values: dict[str, np.ndarray], spec: str) -> Iterator[str]:
        for one, other in ((name, UNTRAINED), (last, name)):
            yield "" if one == other else _shown(bootstrap(values[one] - values[other]), spec)

    headers = (f"Less {UNTRAINED}", f"{last} less this")
    yield ["", "Accuracy", *headers, "Log-likelihood of an answer's token", *headers]
    for name in outcomes:
        accuracy = Rate.of(outcomes[name].correct[part]).estimate.brief
        likelihood = _shown(bootstrap(likely[name]), ".2f")
        yield [
            name,
            accuracy,
            *gains(name, correct, ".1%"),
            likelihood,
            *gains(name, likely, ".2f"),
        ]


def _shown(estimate: Estimate, spec: str) -> str:
    return f"{estimate.share:{spec}} ({estimate.low:{spec}} to {estimate.high:{spec}})"


@click.command(context_settings={"show_default": True})
@study_options
@click.option("--recipe", "recipes", multiple=True, default=RECIPES)
@click.option("--tokens", default=102_400, type=click.IntRange(WINDOW), help="For each recipe.")
@click.option("--unseen", default=11, type=click.IntRange(0), help="Paragraphs only to ask about.")
@click.option("--model", default=BASE_MODEL, help="The model to train.")
@click.option("--batch", default=2, type=click.IntRange(1), help=f"Windows of {WINDOW} tokens.")
@click.option("--rate", default=3e-4, help="The peak learning rate.")
def main(
    recipes: Sequence[str],
    tokens: int,
    unseen: int,
    model: str,
    batch: int,
    rate: float,
    **options: object,
) -> None:
    """Train a model on each recipe's export, and ask it about the source, closed-book.

    The samples are written by the engine that the environment names. See docs/comparing.md.
    """
    study, training = Study(**options), Training(model, batch, rate)
    asked = groups(study, unseen)
    questions = [question for group in asked.values() for question in group]
    with study.store(study.records, recipes) as store:
        ids = ids_of(store.database, [record.source_id for record in study.records])
        corpora = {name: exported(store, name, ids, model, tokens) for name in recipes}
    outcomes = {}
    for name, windows in ({UNTRAINED: np.empty(0)} | corpora).items():
        started = time.monotonic()
        outcomes[name] = outcome(study.home / "learning", training, windows, questions)
        click.echo(f"{name}: {time.monotonic() - started:.0f} s", err=True)
    click.echo(f"{model}, trained on {tokens // WINDOW * WINDOW:,} tokens of each recipe.")
    start = 0
    for name, group in asked.items():
        part = slice(start, start := start + len(group))
        print_markdown(f"### {name}, {len(group)} questions", rows(outcomes, part))


if __name__ == "__main__":
    main()
