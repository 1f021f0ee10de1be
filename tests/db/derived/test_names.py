import re

import pytest

from afcs_store.db.derived.names import Names
from afcs_store.document.tree import Link

TEXT = """Born in Ormby, she met Émile Varn and Ida Varn, and Jon Tarn. She saw Mercury.
He flew on Mercury in 1961 for the North Osk Canal."""
TARGETS = {
    "Ormby": "Ormby, Kent",
    "Émile Varn": "Émile Varn",
    "Ida Varn": "Ida Varn",
    "Jon Tarn": "Jon Tarn (painter)",
    "(?<=saw )Mercury": "Mercury (planet)",
    "(?<=on )Mercury": "Project Mercury",
    "1961": "1961 in spaceflight",
    "North Osk Canal": "North Osk Canal",
}
NAMES = Names(
    "Ada Brook (geologist)",
    TEXT,
    [Link(*re.search(words, TEXT).span(), target) for words, target in TARGETS.items()],
)
FIRST_LINE = (0, TEXT.index("\n"))


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("Ada Brook", "Ada Brook (geologist)"),
        ("Ada Mary Brook", "Ada Brook (geologist)"),
        ("Brook", "Ada Brook (geologist)"),
        ("Ormby", "Ormby, Kent"),
        ("Ormby, England", "Ormby, Kent"),
        ("emile varn", "Émile Varn"),
        ("Tarn", "Jon Tarn (painter)"),
        ("Jon Tarn (aged 30)", "Jon Tarn (painter)"),
        ("the Osk Canal", "North Osk Canal"),
        ("Varn", None),
        ("Mercury", None),
        ("1961", None),
        ("a brook", None),
        ("Ada Brook's father", None),
        ("Ida Varn and Jon Tarn", None),
        ("University of Ormby", None),
        ("", None),
    ],
)
def test_a_later_mention_gets_its_page_only_if_there_is_one(name, page):
    assert NAMES.page(name, 0, 0) == page


def test_a_link_in_the_same_place_decides():
    assert NAMES.page("Mercury", *FIRST_LINE) == "Mercury (planet)"
    assert NAMES.page("Mercury", FIRST_LINE[1], len(TEXT)) == "Project Mercury"
    assert NAMES.page("Captain Jon Tarn", *FIRST_LINE) == "Jon Tarn (painter)"


def test_a_list_in_a_cell_is_no_page():
    assert NAMES.page("Ida Varn, Jon Tarn", *FIRST_LINE, in_prose=False) is None
