import pytest
from hypothesis import given
from hypothesis import strategies as st

from afcs_store.synthesis.afcs.alignment import adds_number
from afcs_store.synthesis.afcs.lines import read_marks, with_marks
from afcs_store.synthesis.records import new_fact


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("[Ina Holt] was elected in {1921}.", ("Ina Holt", "was elected in", "1921")),
        ("In 1921, [Ina Holt] won {a prize}.", ("Ina Holt", "In 1921 … won", "a prize")),
        ("{Ina Holt} founded [Ormby].", ("Ormby", "… founded …", "Ina Holt")),
        ("[Jade] can be {red}, {pink} and {black}.", ("Jade", "can be", "red, pink and black")),
        ("[The sum] is {x^{2} + y^{2}}.", ("The sum", "is", "x^{2} + y^{2}")),
        ("[Holt] wrote {teh [sic] book}.", ("Holt", "wrote", "teh [sic] book")),
        ("[Ina] met [Tom] in {[Osk]}.", ("Ina", "met Tom in", "Osk")),
        ("{Ina} sold [Osk] to [Tom].", ("Osk", "… sold … to Tom", "Ina")),
        ("[東京]は{日本}の首都である。", ("東京", "は … の首都である", "日本")),
        ("[Osk] has {210} hours of sun in May.", ("Osk", "has … hours of sun in May", "210")),
        ("[Jade] can be {red}, {pink}, or {black}.", ("Jade", "can be", "red, pink, or black")),
        ("[Osk] had {8,243}, a rise of {38%}.", ("Osk", "had … a rise of 38%", "8,243")),
        ("[Ina] (born {1964}) is a {pilot}.", ("Ina", "(born … ) is a pilot", "1964")),
    ],
)
def test_the_models_marks_cut_the_statement(line, parts):
    assert read_marks(line, source="teh [sic] book")[1:] == parts


@pytest.mark.parametrize(
    "line", ["Ina won.", "[Ina] won.", "Ina won {gold}.", "[Ina] {gold}", "} [A] {"]
)
def test_a_line_without_both_marks_is_no_fact(line):
    assert read_marks(line) is None


WORDS = st.text("abc 12", min_size=1, max_size=8).map(str.split).filter(bool).map(" ".join)


@given(WORDS, WORDS)
def test_marks_that_are_put_back_cut_the_same_parts(subject, value):
    marked = read_marks(f"[{subject}] is near {{{value}}}.")
    assert read_marks(with_marks(marked.statement, subject, value)) == marked


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("[The ferry] sails to {Osk}.", "[The ferry] sails from {Osk}."),
        ("[Italy] defeated {Brazil}.", "[Italy] was defeated by {Brazil}."),
        ("[Brazil] defeated {Italy}.", "{Italy} defeated [Brazil]."),
        ("[Jade] may be {green}.", "[Jade] is {green}."),
        ("[A ticket] costs {$5}.", "[A ticket] costs {€5}."),
    ],
)
def test_different_facts_are_no_twins(one, other):
    def key(line):
        statement, *triple = read_marks(line)
        return new_fact(1, (0, 1), tuple(triple), statement).dedup_key

    assert key(one) != key(other)
    assert key(one) == key(one.upper().replace(" ", "  "))


@pytest.mark.parametrize(
    ("text", "source", "is_added"),
    [
        ("12 goals", "120 goals", True),
        ("in 2013", "the 2012–13 season", False),
        ("12400 Einwohner", "12.400", False),
        ("3 May 1921", "1921-05-03", False),
        ("2 sons", "two sons", False),
        ("1947 में", "१९४७", False),
        (",".join(map(str, range(1500))), "1", True),
        ("in 1922", "1921 and 1923", True),
    ],
)
def test_a_number_counts_as_in_the_source_in_any_spelling(text, source, is_added):
    assert adds_number(text, [source]) is is_added
