"""How well names get their entities: `python -m benchmarks.entities links_wikifair.jsonl`.

Each name that Wiki-Fair's annotators marked is taken as a fact's value in its sentence. The page
that afcs gives it is right if the annotators gave the name and that page's link the same entity.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from afcs_store.db.derived.names import Names
from afcs_store.document.tree import Link

SENTENCE = 150
"""Characters on either side of a name that count as its segment."""


def entities_of_pages(article):
    """The entities that each page can be: by the annotators' name for it, or by a link's span."""
    pages = {article["title"]: set()} | {link["target"]: set() for link in article["links"]}
    spans = {(link["start"], link["end"]): link["target"] for link in article["links"]}
    for mention in article["mentions"]:
        name = mention["name"].casefold()
        named = [page for page in pages if name in (page.casefold(), bare(page).casefold())]
        for page in filter(None, [*named, spans.get((mention["start"], mention["end"]))]):
            pages[page].add(mention["entity"])
    return {page: {each for each in ids if each.startswith("Q")} for page, ids in pages.items()}


def bare(title):
    return title.partition(" (")[0]


def outermost(mentions):
    """A fact's value is a whole name, and no part of one."""
    spans = [(each["start"], each["end"]) for each in mentions]
    for each, span in zip(mentions, spans, strict=True):
        if not any(a <= span[0] and span[1] <= b and (a, b) != span for a, b in spans):
            yield each


def score(article, show):
    text, pages = article["text"], entities_of_pages(article)
    names = Names(article["title"], text, [Link(**link) for link in article["links"]])
    linked = {id for link in article["links"] for id in pages[link["target"]]}
    counts = Counter()
    for mention in outermost([each for each in article["mentions"] if not each["coref"]]):
        start, end, entity = mention["start"], mention["end"], mention["entity"]
        page = names.page(text[start:end], start - SENTENCE, end + SENTENCE)
        is_judged = bool(page and pages[page])
        counts.update(given=bool(page), judged=is_judged, right=is_judged and entity in pages[page])
        counts.update(linked=entity in linked, found=entity in linked and bool(page))
        if show and (entity not in pages[page] if is_judged else entity in linked and not page):
            print(f"{article['title']}: {text[start:end]!r} is {mention['name']}, given {page}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--show", action="store_true", help="the mistakes in the tuning half")
    arguments = parser.parse_args()
    articles = list(map(json.loads, arguments.file.read_text().splitlines()))
    for name, half in (("tuning", articles[::2]), ("held back", articles[1::2])):
        n = sum((score(each, arguments.show and name == "tuning") for each in half), Counter())
        print(
            f"{name}: {n['right']} of {n['judged']} right ({n['right'] / n['judged']:.1%}), "
            f"{n['given'] - n['judged']} more not judged; {n['found']} of {n['linked']} names of "
            f"linked pages get one ({n['found'] / n['linked']:.1%})"
        )


if __name__ == "__main__":
    main()
