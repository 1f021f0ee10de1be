"""Writes the manual's references from the code: `make docs`.

Each page keeps its own words around a pair of marks, and what is between those is replaced.
"""

import ast
import inspect
import re
import tempfile
import textwrap
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import click
import msgspec

from afcs_store import Store, workers
from afcs_store.cli import SECTIONS, main
from afcs_store.db.server import embedded
from afcs_store.settings import Settings
from afcs_store.synthesis.options import Options
from afcs_store.synthesis.recipes.registry import RECIPES
from tests.docs.pages import ROOT

MARKED = re.compile(r"(<!-- `make docs` writes this: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
PAGES = [ROOT / "docs" / f"{name}.md" for name in ("commands", "python", "settings", "views")]

COLUMNS = """
    SELECT c.relname::text, obj_description(c.oid), a.attname::text, a.atttypid::regtype::text,
           col_description(c.oid, a.attnum)
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE c.relkind = 'v' AND c.relnamespace = 'public'::regnamespace
    ORDER BY a.attnum
"""


def rewritten(page: Path, store: Store) -> str:
    parts = {
        "commands": commands,
        "functions": lambda: calls(getattr(workers, name) for name in workers.__all__),
        "methods": lambda: calls(_methods()),
        "recipe_settings": recipe_settings,
        "settings": lambda: settings(Settings),
        "views": lambda: views(store),
    }
    return MARKED.sub(lambda m: "\n".join([m[1], *parts[m[2]](), "", m[3]]), page.read_text())


def commands() -> Iterator[str]:
    root = click.Context(main, info_name="afcs", terminal_width=200)
    links = {h: ", ".join(f"[`{n}`](#afcs-{n})" for n in names) for h, names in SECTIONS.items()}
    yield from _table(("To", "Commands"), links.items())
    for name in main.list_commands(root):
        yield from _command(name, main.get_command(root, name), root)


def _command(name: str, command: click.Command, parent: click.Context) -> Iterator[str]:
    context = click.Context(command, parent, info_name=name)
    path = context.command_path
    yield f"\n{'#' * len(path.split())} {path}\n"
    yield f"```text\n{path} {' '.join(command.collect_usage_pieces(context)).strip()}\n```"
    for paragraph in inspect.cleandoc(_described(path, command.help)).split("\n\n"):
        is_verbatim = paragraph.startswith("\b\n")
        yield f"\n```text{paragraph[1:]}\n```" if is_verbatim else f"\n{paragraph}"
    if options := [p for p in command.params if isinstance(p, click.Option) and not p.hidden]:
        yield ""
        yield from _table(("Option", "Meaning"), (_option(each, context) for each in options))
    for child in getattr(command, "commands", {}).items():
        yield from _command(*child, context)


def _option(option: click.Option, context: click.Context) -> tuple[str, str]:
    meaning = _described(f"{context.command_path} {option.opts[0]}", option.help)
    if default := option.get_help_extra(context).get("default"):
        meaning += f" Default: `{default}`."
    usage, _ = option.get_help_record(context)
    return f"`{usage}`", f"{meaning} Required." if option.required else meaning


def recipe_settings() -> Iterator[str]:
    """A table for each class of settings, under the recipes that take them."""
    classes = [type(recipe.options).__mro__[::-1] for recipe in RECIPES.values()]
    for struct in dict.fromkeys(c for mro in classes for c in mro if issubclass(c, Options)):
        names = (f"`{name}`" for name, r in RECIPES.items() if isinstance(r.options, struct))
        yield f"\nFor {'every recipe' if struct is Options else ', '.join(names)}:\n"
        yield from settings(struct)


def settings(struct: type[msgspec.Struct]) -> Iterator[str]:
    [definition] = ast.parse(inspect.getsource(struct)).body
    meanings = {
        field.target.id: after.value.value
        for field, after in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
    rows = (
        (f"`{name}`", _default(value), _described(name, meanings.get(name)))
        for name, value in msgspec.structs.asdict(struct()).items()
        if name in struct.__annotations__
    )
    return _table(("Setting", "Default", "Meaning"), rows)


def _default(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"`{name} = {each}`" for name, each in value.items())
    return "" if value is None else f"`{str(value).lower() if isinstance(value, bool) else value}`"


def views(store: Store) -> Iterator[str]:
    found: dict[tuple[str, str], dict[tuple[str, str], list[str]]] = {}
    for view, summary, column, kind, meaning in store.sql(COLUMNS):
        columns = found.setdefault((view, _described(view, summary)), {})
        kind = kind.replace("timestamp with time zone", "timestamptz")
        columns.setdefault((kind, _described(f"{view}.{column}", meaning)), []).append(column)
    script = (ROOT / "migrations" / "comments.sql").read_text()
    order = sorted(found, key=lambda view: script.index(f"('{view[0]}', '',"))
    yield from _table(("View", "A row is"), ((f"[`{v}`](#{v})", text) for v, text in order))
    for view, summary in order:
        yield f"\n## {view}\n\n{textwrap.fill(summary, 100)}\n"
        rows = ((f"`{'`, `'.join(names)}`", *rest) for rest, names in found[view, summary].items())
        yield from _table(("Column", "Type", "Meaning"), rows)


def calls(functions: Iterable[object]) -> Iterator[str]:
    rows = (
        (f"`{_signature(function)}`", _described(function.__name__, inspect.getdoc(function)))
        for function in functions
        if inspect.isfunction(function)
    )
    return _table(("Call", "Does"), rows)


def _methods() -> list[object]:
    members = vars(Store).items()
    return [method for name, method in members if not name.startswith("_")]


def _signature(function) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    awaited = "await " if inspect.iscoroutinefunction(function) else ""
    return f"{awaited}{function.__name__}{inspect.Signature(bare)}"


def _described(name: str, description: str | None) -> str:
    assert description, f"{name} has no description."
    return description


def _table(header: tuple[str, ...], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    yield f"| {' | '.join(header)} |\n{'|---' * len(header)}|"
    for row in rows:
        cells = (" ".join(cell.split()).replace("|", r"\|") for cell in row)
        yield f"| {' | '.join(cells)} |"


def write() -> None:
    with tempfile.TemporaryDirectory() as home:
        try:
            with Store(embedded.start(Path(home))) as store:
                for page in PAGES:
                    page.write_text(rewritten(page, store))
        finally:
            embedded.stop(Path(home))


if __name__ == "__main__":
    write()
