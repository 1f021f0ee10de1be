"""What a small model learns from each recipe: `python -m benchmarks.learning --help`."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import click
from msgspec.structs import replace

from afcs_store.cli.options import stacked
from benchmarks.learning import corpora, questions, runs, tables
from benchmarks.learning.documents import CONTROL, SETS, Data
from benchmarks.learning.home import NO_CORPUS, Home
from benchmarks.learning.runs import Training
from benchmarks.study import BASE_MODEL, DATA, print_markdown

TOKENS = 102_400


def _with_tokens(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> object:
    pairs = [each.partition("@")[::2] for each in given]
    if not all(tokens.isdecimal() for _, tokens in pairs if tokens):
        raise click.BadParameter("write NAME or NAME@TOKENS, as in afcs@51200.")
    return dict(zip(given, ((name, int(tokens or TOKENS)) for name, tokens in pairs), strict=True))


set_argument = click.argument("set_name", type=click.Choice([n for n in SETS if n != CONTROL]))
training_options = stacked(
    set_argument,
    click.argument("wanted", metavar="CORPUS...", nargs=-1, required=True, callback=_with_tokens),
    click.option("--model", default=BASE_MODEL, help="The model to train."),
    click.option("--batch", default=512, type=click.IntRange(1), help="Tokens a step."),
    click.option("--rate", default=5e-4, help="The peak learning rate."),
)
CORPUS = (
    f"CORPUS is a recipe's name, or `{NO_CORPUS}` for the primer alone. With @N after it, it is "
    f"trained on for N tokens in place of {TOKENS:,}."
)


@click.group(context_settings={"show_default": True})
@click.option("--home", required=True, type=Path, help="Keeps questions, corpora and runs.")
@click.option("--data", default=DATA, type=click.Path(exists=True, path_type=Path))
@click.pass_context
def main(context: click.Context, home: Path, data: Path) -> None:
    """Train a small model on each recipe's corpus, and test it. See docs/learning.md."""
    context.obj = Home(home, Data(data))


@main.command("questions")
@click.pass_obj
def write_questions(home: Home) -> None:
    """Have the configured model write the table questions and the reverse questions."""
    written = asyncio.run(questions.write({name: home.data.documents(name) for name in SETS}))
    home.save_questions(written)
    for name, own in written.items():
        click.echo(f"{name}: {len(own)} questions")


@main.command("corpus")
@set_argument
@click.argument("recipes", nargs=-1, required=True)
@click.option("--keep", metavar="DIR", type=Path, help="Keep the store here, and resume it.")
@click.option("--concurrency", type=click.IntRange(1), help="Calls in flight.")
@click.pass_obj
def write_corpora(home: Home, set_name: str, recipes: Sequence[str], **options: object) -> None:
    """Run recipes on a set of documents with the configured model."""
    for name, corpus in corpora.write(home.data.documents(set_name), recipes, **options).items():
        home.save_corpus(set_name, name, corpus)
        cost = f"{corpus.prompt_tokens:,} prompt and {corpus.output_tokens:,} output tokens"
        click.echo(f"{name}: {len(corpus.samples)} samples, for {cost}")


@main.command(epilog=CORPUS)
@training_options
@click.option("--seed", "seeds", multiple=True, default=[0], help="Can be repeated.")
@click.option("--jobs", default=1, type=click.IntRange(1), help="Runs at a time.")
@click.pass_obj
def train(
    home: Home,
    set_name: str,
    wanted: dict[str, tuple[str, int]],
    seeds: Sequence[int],
    jobs: int,
    **options,
) -> None:
    """Train and test a model for each corpus and seed, except where that is done."""
    materials = {name: home.material(set_name, name) for name, _ in wanted.values()}

    def train_one(seed: int, label: str) -> None:
        name, tokens = wanted[label]
        training = Training(tokens=tokens, seed=seed, **options)
        if training not in home.runs(set_name, name):
            # A run never returns memory to the system, so each gets a process of its own.
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                run = process.submit(runs.run, name, training, materials[name]).result()
            home.save_run(set_name, run)
            click.echo(f"{label}, seed {seed}: {run.cpu_seconds:.0f} CPU seconds")

    # After an error or Ctrl-C, `map` cancels the runs that have not begun.
    with ThreadPoolExecutor(jobs) as threads:
        list(threads.map(lambda each: train_one(*each), product(seeds, wanted)))


@main.command(epilog=CORPUS)
@training_options
@click.pass_obj
def show(home: Home, set_name: str, wanted: dict[str, tuple[str, int]], **options) -> None:
    """Print the figures of finished runs, and compare the first corpus with each other."""
    rows: tables.Rows = {}
    for label, (name, tokens) in wanted.items():
        alike = Training(tokens=tokens, seed=0, **options)
        found = (r for t, r in home.runs(set_name, name).items() if replace(t, seed=0) == alike)
        rows[label] = sorted(found, key=lambda run: run.training.seed)
        if not rows[label]:
            raise click.ClickException(f"{label} has no run with these options. Run `train`.")
    untrained = {passage.title for passage in home.data.documents(CONTROL).all}
    for tests in (questions.FORWARD, *([test] for test in questions.TESTS)):
        table = tables.of_questions(rows, partial(_is_among, tests, untrained))
        print_markdown(f"### {', '.join(tests).capitalize()}", table)
    controls = tables.of_questions(rows, lambda question: question.document in untrained)
    print_markdown("### Control: untrained documents", controls)
    print_markdown("### Control: ordinary text", tables.of_runs(rows))


def _is_among(tests: Sequence[str], untrained: set[str], question: questions.Question) -> bool:
    return question.test in tests and question.document not in untrained


if __name__ == "__main__":
    main()
