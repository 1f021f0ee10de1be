"""What a small model learns from each recipe: `python -m benchmarks.learning --help`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
import msgspec

from benchmarks.learning import corpora, questions
from benchmarks.learning.documents import CONTROL, SETS, Data
from benchmarks.study import DATA

set_argument = click.argument("name", type=click.Choice([n for n in SETS if n != CONTROL]))


class Folders(NamedTuple):
    home: Path
    data: Data


def save(file: Path, value: object) -> None:
    """Write JSON whole or not at all, so that a run that is killed can be resumed."""
    file.parent.mkdir(parents=True, exist_ok=True)
    part = file.with_suffix(".part")
    part.write_bytes(msgspec.json.format(msgspec.json.encode(value)))
    part.replace(file)


@click.group(context_settings={"show_default": True})
@click.option("--home", required=True, type=Path, help="Keeps questions, corpora and results.")
@click.option("--data", default=DATA, type=click.Path(exists=True, path_type=Path))
@click.pass_context
def main(context: click.Context, home: Path, data: Path) -> None:
    """Train a small model on each recipe's corpus, and test it. See docs/learning.md."""
    context.obj = Folders(home, Data(data))


@main.command("questions")
@click.pass_obj
def write_questions(folders: Folders) -> None:
    """Have the configured model write the table questions and the reverse questions."""
    written = asyncio.run(questions.write({name: folders.data.documents(name) for name in SETS}))
    save(folders.home / "questions.json", written)
    for name, own in written.items():
        click.echo(f"{name}: {len(own)} questions")


@main.command("corpus")
@set_argument
@click.argument("recipes", nargs=-1, required=True)
@click.option("--keep", metavar="DIR", type=Path, help="Keep the store here, and resume it.")
@click.option("--concurrency", type=click.IntRange(1), help="Calls in flight.")
@click.pass_obj
def write_corpora(folders: Folders, name: str, recipes: Sequence[str], **options: object) -> None:
    """Run recipes on a set with the configured model, and save HOME/SET/RECIPE.json."""
    for recipe, corpus in corpora.write(folders.data.documents(name), recipes, **options).items():
        save(folders.home / name / f"{recipe}.json", corpus)
        click.echo(f"{recipe}: {len(corpus.samples)} samples")


if __name__ == "__main__":
    main()
