import pytest
from hypothesis import given
from hypothesis import strategies as st

from afcs_store.synthesis.afcs.triples import triple_of
from afcs_store.synthesis.terms import holds


@pytest.mark.parametrize(
    "marked",
    [
        "Ada Brook | was born on | 3 May 1921",
        "Ada Brook | was born on | May 3, 1921",
        "Ada Brook | is | a botanist",
        "Ada Brook | studied at | the University of Calder",
        "The bridge | carries | 18,400 vehicles a day",
        "The abbey on Skelby Island | was probably abandoned because of | plague",
        "Drift pumps | have | no valves",
        "The line | opened between | 1980 and 1984",
    ],
)
def test_a_statement_is_cut_at_its_verb_and_before_its_value(marked):
    statement = marked.replace(" |", "") + "."
    assert " | ".join(triple_of(statement, statement)) == marked


def test_a_date_in_front_is_the_value():
    statement = "In 1957, Ada Brook founded a herbarium."
    assert triple_of(statement, statement) == ("Ada Brook", "founded a herbarium in", "1957")


def test_a_number_keeps_its_currency_and_unit():
    statement = "Ada Brook paid €18 million for a house."
    assert triple_of(statement, statement).value == "€18 million"


def test_a_value_that_ends_a_quotation_loses_the_lone_mark():
    statement = 'Ada Brook blamed a "lack of support from local farmers".'
    assert triple_of(statement, statement).value == "local farmers"


def test_a_statement_with_no_value_in_the_evidence_has_no_triple():
    assert triple_of("Ada Brook studied at Oxford.", "She was a botanist.") is None


@given(st.text(alphabet="aAeds 1,.()日", min_size=1))
def test_any_line_gives_a_value_from_the_evidence_or_nothing(line):
    triple = triple_of(line, line)
    assert triple is None or (triple.predicate and holds(line, triple.value))
