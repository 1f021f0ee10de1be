"""Turns what a view returns into a response. Templates escape all that they are given."""

from typing import NamedTuple
from urllib.parse import quote, urlencode

import jinja2
from aiohttp import web

from afcs_store.cli.look.show import WITHOUT_FACTS
from afcs_store.cli.look.status import span
from afcs_store.cli.output import amount
from afcs_store.cli.page import marks
from afcs_store.db.read.articles import opened
from afcs_store.db.read.coverage import percent
from afcs_store.db.read.problems import Example


class Page(NamedTuple):
    template: str
    values: dict[str, object]


class Redirect(NamedTuple):
    to: str
    """From the page's root, so that it can lead nowhere else."""


def address(*parts: object, **query: object) -> str:
    """From the page's root. Empty values are left out."""
    given = urlencode({name: value for name, value in query.items() if value})
    return "/".join(map(str, parts)) + (given and f"?{given}")


def in_article(document_id: int, segment_id: int, recipe: str, fact_id: int | None = None) -> str:
    place = address("documents", document_id, recipe=recipe, segment=segment_id, fact=fact_id)
    return f"{place}#s{segment_id}"


def place_of(example: Example) -> str:
    """The most exact address that an example has."""
    if example.sample_id:
        return address("samples", example.sample_id)
    if example.fact_id:
        return address("facts", example.fact_id, "evidence")
    if example.segment_id:
        return in_article(example.document_id, example.segment_id, example.recipe)
    return address("documents", example.document_id)


class Renderer:
    def __init__(self, root: str) -> None:
        self._root = root
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("afcs_store.cli.page"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(
            percent=percent, exact="{:,}".format, span=span, amount=amount
        )
        self._templates.globals.update(
            root=root,
            link=lambda *parts, **query: root + address(*parts, **query),
            address=address,
            in_article=in_article,
            place_of=place_of,
            opened=opened,
            marks=marks,
            WITHOUT_FACTS=WITHOUT_FACTS,
        )

    def response(self, result: Page | Redirect, status: int = 200) -> web.Response:
        if isinstance(result, Redirect):
            location = self._root + quote(result.to, safe="/?&=#%+")
            return web.Response(status=303, headers={"Location": location})
        html = self._templates.get_template(f"{result.template}.html").render(result.values)
        return web.Response(text=html, content_type="text/html", status=status)

    def error(self, message: str, status: int) -> web.Response:
        return self.response(Page("error", {"message": message}), status)
