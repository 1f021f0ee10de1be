import pytest

from tests.standin.afcs import extract, verify

CAREER = "Ina Holt was born in Osk, Varn. She studied 35 years at Varn College. She won 3 of 5."
INFOBOX = "| Infobox | Osk Mills |\n| --- | --- |\n| Type | Public |\n| Founded | 1921 |"
EVIDENCE = "SELECT value, evidence FROM facts ORDER BY char_start, id"


@pytest.mark.parametrize("numbers", ["11233", "12345", "11111", "33222"])
def test_a_fact_gets_the_sentence_that_states_it_however_it_is_numbered(
    put, script, model, select, numbers
):
    lines = (
        "[Ina Holt] was born in {Osk}.",
        "[Osk] is in {Varn}.",
        "[Ina Holt] studied 35 years at {Varn College}.",
        "[Ina Holt] won {3} of 5.",
        "[Ina Holt] won 3 of {5}.",
    )
    script({extract: "\n".join(map(" ".join, zip(numbers, lines, strict=True)))})
    put(CAREER)
    found = dict(select(EVIDENCE))
    assert found["Osk"] == "Ina Holt was born in Osk, Varn."
    assert found["Varn College"] == "She studied 35 years at Varn College."
    assert found["3"] == found["5"] == "She won 3 of 5."
    assert len(model.prompts(extract)) == 1


def test_a_value_that_a_pronoun_stands_for_stays_with_its_sentence(put, script, verdicts, select):
    script(
        {
            extract: "1 [Tom] won {gold}.\n2 [Ann] won {gold}.\n2 [Ann] was {second}.",
            verify: verdicts(),
        }
    )
    put("Tom won gold. Ann won it second.")
    assert select(EVIDENCE) == [
        ("gold", "Tom won gold."),
        ("gold", "Ann won it second."),
        ("second", "Ann won it second."),
    ]


def test_a_name_that_a_line_borrows_does_not_hold_it_in_the_wrong_sentence(put, script, select):
    lines = "1 [Gil Ray] trained {Ina}.\n1 [Ina] and Gil Ray opened a gym in {1921}."
    script({extract: lines})
    put("Gil Ray trained Ina. They opened a gym in 1921.")
    assert select(EVIDENCE)[1:] == [("1921", "They opened a gym in 1921.")]


def test_a_value_in_other_words_stays_with_its_field(put, script, select):
    script({extract: "1 [Osk] is an {American} film.\n2 [Osk] came from {American Pictures}."})
    put("| Infobox | Osk |\n| --- | --- |\n| Country | US |\n| Studio | American Pictures |")
    assert select(EVIDENCE)[0] == ("American", "| Country | US |")


def test_no_fact_quotes_the_mark_of_a_hole(put, script, select):
    script({extract: "1 [Osk Mills], of ⟦missing: owner⟧, is {public}.\n2 -"})
    put(f"{INFOBOX}\n| Owner | ⟦missing: owner⟧ |")
    assert select("SELECT id FROM facts WHERE statement ~ 'missing'") == []


def test_a_fact_gets_the_field_that_states_it_and_none_from_a_field_not_asked(put, script, select):
    script({extract: "1 [Osk Mills] is {public}.\n1 [Osk Mills] was founded in {1921}."})
    put(INFOBOX)
    founded = ("1921", "| Founded | 1921 |")
    assert select(EVIDENCE) == [("public", "| Type | Public |"), founded]
    script({extract: "1 [Osk Mills] is {private}.\n1 [Osk Mills] dates from {1921}."})
    put(INFOBOX.replace("Public", "Private"))
    assert select(EVIDENCE) == [("private", "| Type | Private |"), founded]


def test_a_line_past_the_last_number_neither_closes_nor_joins_a_segment(put, script, model, select):
    script({extract: ["1 [Osk Mills] is {public}.\n3 -\n4 [Osk Mills] is {old}.", "1 -"]})
    put(INFOBOX)
    assert select("SELECT value FROM facts") == ["public"]
    assert model.prompts(extract)[1].endswith("In line 1: 1921")


STUDIO = "| Infobox | Osk |\n| --- | --- |\n| Country | {} |\n| Studio | American Pictures |"
COUNTRIES = "1 [Osk] is an {American} film.\n1 [Osk] was made in {France}."


@pytest.mark.parametrize(
    ("text", "lines", "edit", "said"),
    [
        (
            "Ina ran for mayor of Ormby. She won in 1921.",
            "1 [Ina] ran for {mayor of Ormby}.\n2 [Ina] became {mayor of Ormby}.\n"
            "2 [Ina] won in {1921}.",
            ("won", "lost"),
            "became",
        ),
        (
            STUDIO.format("US, France"),
            f"{COUNTRIES}\n2 [Osk] came from {{American Pictures}}.",
            ("US", "UK"),
            "American film",
        ),
    ],
    ids=["sentence", "field"],
)
def test_no_fact_outlives_its_segment_because_another_has_its_value(
    put, script, verdicts, select, text, lines, edit, said
):
    script({extract: lines, verify: verdicts()})
    put(text)
    script({extract: "1 -", verify: verdicts()})
    put(text.replace(*edit))
    assert select(f"SELECT text FROM samples WHERE text ~ '{said}'") == []


def test_a_line_is_kept_though_a_field_not_asked_for_has_its_value(put, script, verdicts, select):
    put(STUDIO.format("France"))
    script({extract: COUNTRIES, verify: verdicts()})
    put(STUDIO.format("US, France"))
    assert ("American", "| Country | US, France |") in select(EVIDENCE)


def test_a_moved_line_keeps_the_brackets_of_its_own_sentence(put, script, select):
    script(
        {extract: ["1 [Soot] is {black}.\n1 [Soot] was found to hold benzo[a]pyrene in {1933}."]}
    )
    put("Soot is black. It was found to hold benzo[a]pyrene in 1933.")
    stated = select("SELECT statement FROM facts WHERE value = '1933'")
    assert stated == ["Soot was found to hold benzo[a]pyrene in 1933."]
