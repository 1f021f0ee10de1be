"""The options and types of argument that several commands share."""

import json
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from afcs_store.settings import EngineName

if TYPE_CHECKING:
    from afcs_store import Store

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def stacked(*options: Decorator) -> Decorator:
    """Several options as one, which the help lists in this order."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Without those that were left out, so that the defaults of the Python API hold."""
    return {name: value for name, value in options.items() if value is not None}


class Quantity(click.ParamType[int]):
    """A whole number with an optional unit, such as `1.5B` or `500MB`."""

    def __init__(self, name: str, units: dict[str, int], example: str) -> None:
        self.name, self.units, self.example = name, {"": 1} | units, example

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        found = re.fullmatch(r"(\d[\d_]*(?:\.\d+)?(?:E\d\d?)?) ?([A-Z]*)", str(value).upper())
        if not found or found[2] not in self.units:
            self.fail(f"{value!r} is no number of {self.name}. Write it as in {self.example}.")
        return int(Decimal(found[1]) * self.units[found[2]])


TOKENS = Quantity("tokens", {"K": 10**3, "M": 10**6, "B": 10**9, "T": 10**12}, "500M or 1.5B")
BYTES = Quantity(
    "bytes",
    {"B": 1, "K": 10**3, "M": 10**6, "G": 10**9}
    | {"KB": 10**3, "MB": 10**6, "GB": 10**9, "KIB": 2**10, "MIB": 2**20, "GIB": 2**30},
    "500MB or 2GiB",
)


class Id(click.ParamType[int]):
    """What a bigint can hold. `IntRange` itself would print that range in the help."""

    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return click.IntRange(0, 2**63 - 1).convert(value, param, ctx)


ID = Id()
SEED = click.IntRange(0, 2**63 - 1)
PATH = click.Path(path_type=Path)

recipe_option = click.option(
    "--recipe",
    "recipes",
    metavar="NAME",
    multiple=True,
    help="A recipe, built in or declared in afcs.toml. Can be repeated.",
)
title_option = click.option("--title", help="Only this document's. Give its exact title.")
section_type_option = click.option(
    "--section-type",
    type=click.Choice(["prose", "numeric", "list", "table", "infobox"]),
    help="Only facts from this kind of text.",
)
status_option = click.option(
    "--status",
    type=click.Choice(["pending", "supported", "unsupported", "not_found", "rejected"]),
    help="Only facts with this status.",
)


def _pairs(_context: click.Context, _option: click.Parameter, pairs: Sequence[str]) -> object:
    """A value is read as JSON where it is JSON, and as text otherwise."""
    options = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE, as in tensor_parallel_size=4.")
        try:
            options[key] = json.loads(value.lower() if value in ("True", "False") else value)
        except ValueError:
            options[key] = value
    return options


SETTINGS = ("engine", "model", "server_url", "engine_options", "verifier", "prompts")
"""What `model_options` passes to a command."""
model_options = stacked(
    click.option("--engine", type=click.Choice(get_args(EngineName)), help="Runs the model."),
    click.option(
        "--model", metavar="NAME", help="A Hugging Face name, or the server's name for it."
    ),
    click.option("--server-url", metavar="URL", help="An OpenAI-compatible server, ending in /v1."),
    click.option(
        "--engine-option",
        "engine_options",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_pairs,
        help="An option of the engine. Can be repeated.",
    ),
    click.option("--verifier", type=click.Choice(["model", "nli"]), help="What checks facts."),
    click.option(
        "--prompts",
        metavar="DIR",
        type=click.Path(),
        help="Prompt files to use in place of the built-in.",
    ),
)


def open_store(options: dict[str, Any]) -> "Store":
    """Takes the settings out of a command's options."""
    from afcs_store import Store

    return Store(**{name: options.pop(name) for name in SETTINGS})
