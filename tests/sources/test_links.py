"""Documents keep their links, categories and other fields, none of which changes a hash."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afcs_store.document.context import Context
from afcs_store.document.tree import Document
from afcs_store.hashing import digest
from afcs_store.sources.record import Redirect, Skip
from tests.sources.reading import documents, html, results, wikitext, written

SHAPES = ["{} ", "{}. ", "\n\n{} ", "\n* {} ", "\n{{|\n|{}||x\n|}}\n", "\n{{{{quote|{}}}}}\n"]
WORDS = st.tuples(
    st.sampled_from(SHAPES), st.sampled_from(["Orle", "the Mill", "é𐀀"]), st.booleans()
)


def shown(document: Document) -> list[tuple[str, str]]:
    return [(document.text[link.start : link.end], link.target) for link in document.links]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(WORDS, max_size=10))
def test_links_change_no_segment_and_mark_exactly_their_words(parts: list) -> None:
    plain = wikitext("".join(shape.format(word) for shape, word, _ in parts))
    linked = wikitext(
        "".join(
            shape.format(f"[[page_{n}#Top|{word}]]" if is_link else word)
            for n, (shape, word, is_link) in enumerate(parts)
        )
    )
    assert (linked.text, linked.units) == (plain.text, plain.units)
    assert shown(linked) == [(w, f"Page {n}") for n, (_, w, is_link) in enumerate(parts) if is_link]
    for link in linked.links:
        number = int(link.target.split()[1])
        word = parts[number][1]
        earlier = sum(each == word for _, each, _ in parts[:number])
        assert linked.text[len("# Orle") : link.start].count(word) == earlier


def test_only_links_to_articles_are_kept() -> None:
    assert shown(wikitext("[[mill]]s, [[Help:Dams|help]], [[#Top|top]], [[Dawn: A Life|it]]")) == [
        ("mills", "Mill"),
        ("it", "Dawn: A Life"),
    ]
    document = html(
        '<a rel="mw:WikiLink" href="./Caf%C3%A9_Orle?action=edit">a café</a>'
        ' <a href="/wiki/Brenn">Brenn</a> <a href="./page.html">other</a>'
    )
    assert shown(document) == [("a café", "Café Orle"), ("Brenn", "Brenn")]


def export(namespace: str, text: str, redirect: str = "") -> str:
    return (
        f'<mediawiki><siteinfo><namespaces><namespace key="14">{namespace}</namespace></namespaces>'
        f"</siteinfo><page><title>Orle</title><ns>0</ns><id>7</id>{redirect}"
        f"<revision><text>{text}</text></revision></page></mediawiki>"
    )


@pytest.mark.parametrize(
    ("namespace", "text"),
    [
        ("Luokka", "Text.[[luokka:Old_rivers|Orle]]"),
        ("Category", "Text.\n[[Flokkur:Old rivers]]\n[[bar:Orle]]"),
        ("", "Text. [[Category: Old rivers]]"),
    ],
)
def test_categories_are_kept_apart_in_any_language(
    tmp_path: Path, namespace: str, text: str
) -> None:
    (found,) = documents(written(tmp_path / "a.xml", export(namespace, text)))
    assert (found.text, found.categories) == ("# Orle\n\nText.", ("Old rivers",))


@pytest.mark.parametrize("mark", ['<redirect title="River Orle"/>', "<redirect/>"])
def test_a_redirect_names_its_target(tmp_path: Path, mark: str) -> None:
    path = written(tmp_path / "a.xml", export("", "#OHJAUS [[river_Orle#Dams]]", mark))
    assert results(path) == [Skip("redirect", redirect=Redirect("Orle", "River Orle"))]


def test_an_enterprise_record_gives_its_wikidata_id_and_categories(tmp_path: Path) -> None:
    record = {"name": "Orle", "identifier": 7, "article_body": {"wikitext": "Text."}}
    record |= {"main_entity": {"identifier": "Q5"}, "categories": [{"name": "Category:Rivers"}]}
    (found,) = documents(written(tmp_path / "a.jsonl", json.dumps(record)))
    assert (found.wikidata_id, found.categories) == ("Q5", ("Rivers",))


def test_only_a_context_with_a_legend_has_it_in_its_hash() -> None:
    stored = digest("Orle", (), "", "", ("A",), ())
    assert Context("Orle", (), header=("A",)).hash == stored
    assert Context("Orle", (), header=("A",), legend=("A: Area",)).hash != stored
