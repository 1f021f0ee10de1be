"""The argument and options of every command that reads sources."""

from functools import wraps
from typing import Any

import click

from afcs_store.cli.options import Command, stacked

_COUNT = click.IntRange(min=0)
_PATH = click.Path(readable=False)  # for the shell to complete; the readers do the checking
_parameters = stacked(
    click.argument("sources", metavar="SOURCE...", type=_PATH, nargs=-1, required=True),
    click.option(
        "--text-field", default="text", metavar="NAME", help="The field with the text (text)."
    ),
    click.option("--id-field", default="id", metavar="NAME", help="The field with the id (id)."),
    click.option(
        "--title-field", default="title", metavar="NAME", help="The field with the title (title)."
    ),
    click.option("--language", metavar="CODE", help="Language where the source names none (en)."),
    click.option("--license", metavar="ID", help="Licence where the source names none."),
    click.option(
        "--source", metavar="NAME", help="Keep these ids apart under a name of their own."
    ),
    click.option(
        "--input-format",
        "input_format",
        metavar="ENDING",
        help="Read files as if they had this ending, such as jsonl or xml.bz2.",
    ),
    click.option("--limit", type=_COUNT, metavar="N", help="Read only the first N documents."),
    click.option("--sample", type=_COUNT, metavar="N", help="Read N documents chosen at random."),
    click.option("--seed", default=0, metavar="N", help="The seed of --sample."),
    click.option(
        "--titles", metavar="FILE", type=_PATH, help="Read only the titles in FILE, one a line."
    ),
)


def source_options(command: Command) -> Command:
    """Pass the command `sources` and `options: ReadOptions`."""

    @wraps(command)
    def with_options(*arguments: Any, input_format: str | None, **values: Any) -> None:
        from afcs_store.sources import ReadOptions

        names = set(ReadOptions.__struct_fields__) - {"format"}
        options = ReadOptions(format=input_format, **{name: values.pop(name) for name in names})
        command(*arguments, options=options, **values)

    return _parameters(with_options)
