"""`afcs fetch`: download ahead, for machines that have no way out."""

import sys
from collections.abc import Sequence
from typing import Any

import click

from afcs_store.cli.options import model_options
from afcs_store.cli.output import json_option, print_result, printable
from afcs_store.settings import load_settings


@click.command()
@model_options
@click.option(
    "--tokenizer",
    "tokenizers",
    metavar="NAME",
    multiple=True,
    help="A Hugging Face tokenizer that an export will use. Can be repeated.",
)
@json_option
def fetch(tokenizers: Sequence[str], as_json: bool, **settings: Any) -> None:
    """Download Postgres and the models, for use offline.

    On a machine that has no GPU, give --engine vllm to get the model that the GPUs will run.
    """
    from afcs_store.workers import fetch

    is_complete = True
    for item in fetch.fetch(load_settings(**settings), tokenizers):
        line = f"{'ok' if item.ok else 'FAILED':<8}{item.kind:<11}{item.name}: {item.detail}"
        print_result(item, printable(line), as_json)
        is_complete &= item.ok
    sys.exit(not is_complete)
