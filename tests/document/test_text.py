import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afcs_store.document.text import join_lines, normalise, subscript, superscript


def test_normal_form_has_single_spaces_composed_letters_and_nothing_invisible() -> None:
    assert normalise(" Cafe\u0301\xa0 de\u200b\x00 Flore\ud800\n") == "Café de Flore"


def test_persian_keeps_its_joiners() -> None:
    assert normalise("می\u200cرود") == "می\u200cرود"


@settings(derandomize=True, database=None)
@given(st.text(st.characters()))
def test_normalising_twice_changes_nothing(text: str) -> None:
    once = normalise(text)
    assert normalise(once) == once
    assert b"\x00" not in once.encode()


@pytest.mark.parametrize(
    ("raised", "text"), [("6", "⁶"), ("−12", "⁻¹²"), ("th", "th"), ("2.5", "^(2.5)"), ("†", "†")]
)
def test_a_superscript_stays_apart_from_its_base(raised: str, text: str) -> None:
    assert superscript(raised) == text


def test_a_subscript_stays_apart_from_its_base() -> None:
    assert (subscript("2"), subscript("max")) == ("₂", "_(max)")


def test_lines_of_a_cell_are_marked_unless_they_carry_on() -> None:
    assert (
        join_lines(["Brenn,", "Orland", "", "1921", "(aged 3)"]) == "Brenn, Orland · 1921 (aged 3)"
    )
