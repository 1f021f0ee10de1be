import pytest

from tests.standin.replies import plan, rule_for, verify

CAREER = """
| Club | Season | Goals |
| --- | --- | --- |
| Osk | 2001–02 | 7 |
| Osk | 2002–03 | 12 |
| Calder | 2003–04 | 3 |
"""


@pytest.fixture
def wording(model):
    """Make the model word the Goals column so, and say yes to every fact."""

    def wording(sentence, verdict="yes"):
        def tamper(body, reply):
            rule = rule_for(body["messages"])
            is_goals = "\nGoals: " in body["messages"][-1]["content"]
            return sentence if rule is plan and is_goals else verdict if rule is verify else reply

        model.tamper = tamper

    return wording


@pytest.fixture
def goals(select):
    supported = "SELECT statement FROM facts WHERE predicate = 'Goals' AND status = 'supported'"
    return lambda: select(f"{supported} ORDER BY char_start")


def test_one_worded_row_words_them_all(put, select, wording, goals):
    wording("Ada Brook scored 7 goals for Osk in 2001–02.")
    put(CAREER)
    assert goals() == [
        "Ada Brook scored 7 goals for Osk in 2001–02.",
        "Ada Brook scored 12 goals for Osk in 2002–03.",
        "Ada Brook scored 3 goals for Calder in 2003–04.",
    ]
    assert select("SELECT statement FROM plans WHERE label = 'Goals'") == [
        "Ada Brook scored {value} goals for {0} in {1}."
    ]


def test_what_the_wording_leaves_out_of_the_row_is_added(put, wording, goals):
    wording("There were 7 goals for Osk.")
    put(CAREER)
    assert goals()[2] == "There were 3 goals for Calder (Ada Brook, Season 2003–04)."


@pytest.mark.parametrize(
    ("sentence", "fallback"),
    [
        ("", "empty reply"),
        ("Marek Dunne scored 7 goals for Osk in 2001–02.", "wording adds a name or number"),
        ("Ada Brook scored goals for Osk in 2001–02.", "wording lacks the value, or repeats it"),
        ("Ada Brook had 7 for Osk in 2001–02.", "wording lacks the header"),
        ("Ada Brook scored 7 goals for Osk in 2001.", "wording lacks the value, or repeats it"),
    ],
)
def test_a_bad_plan_gives_way_to_plain_wording(put, select, wording, goals, sentence, fallback):
    wording(sentence)
    put(CAREER)
    assert goals()[2] == "In Ada Brook, the Goals for Club Calder and Season 2003–04 is 3."
    assert select("SELECT fallback FROM plans WHERE label = 'Goals'") == [fallback]


def test_wording_that_the_verifier_refuses_gives_way_too(put, wording, goals):
    wording("Ada Brook missed 7 goals for Osk in 2001–02.", verdict="no")
    put(CAREER)
    assert goals()[0] == "In Ada Brook, the Goals for Club Osk and Season 2001–02 is 7."
    assert len(goals()) == 3


def test_a_total_is_not_worded_as_a_club(put, model, goals):
    put(CAREER + "| Career total | Career total | 22 |")
    assert goals()[-1] == "For Ada Brook with Career total, the goals is 22."
    assert "Topic: Ada Brook\nUnder: Career total\nGoals: 22" in model.prompts(plan)


def test_a_long_table_costs_a_few_calls_a_column(put, select, model):
    rows = "".join(f"| Farm {n} | {n * 7} | {n * 11} |\n" for n in range(101, 701))
    put(f"| Farm | Sheep | Cows |\n| --- | --- | --- |\n{rows}")
    assert select("SELECT count(*) FROM facts WHERE status = 'supported'") == [1800]
    assert (len(model.prompts(plan)), len(model.prompts(verify))) == (2, 6)


def test_each_line_of_an_infobox_field_is_a_fact(put, select):
    put("| Infobox | Ada Brook |\n| --- | --- |\n| Born | 3 May 1921 · Calder Quay |")
    assert select("SELECT section_type, predicate, value, evidence FROM facts ORDER BY id") == [
        ("infobox", "Born", "3 May 1921", "Born | 3 May 1921"),
        ("infobox", "Born (year)", "1921", "Born | 3 May 1921"),
        ("infobox", "Born", "Calder Quay", "Born | 3 May 1921 · Calder Quay"),
    ]


def test_braces_and_pipes_in_cells_stay_text(put, select):
    put("| Name | Code |\n| --- | --- |\n| Ada {0} | a\\|b {value} |\n| Tom | {x} |")
    values = select("SELECT value FROM facts WHERE predicate = 'Code' AND status = 'supported'")
    assert sorted(values) == ["a|b {value}", "{x}"]


def test_a_wide_row_with_no_header_is_one_fact(put, select):
    put("| | | | | |\n|---|---|---|---|---|\n| Vowels | a | e | i | o |\n| Stops | p | t | | k |")
    supported = "SELECT value FROM facts WHERE status = 'supported' ORDER BY char_start"
    assert select(supported) == ["a, e, i, o", "p, t, k"]


def test_a_planned_cell_names_the_section_of_its_table(put, wording, goals):
    wording("Ada Brook scored 7 goals for Osk in 2001–02.")
    put(f"## Cup 2\n{CAREER}")
    assert goals()[2] == "Ada Brook scored 3 goals for Calder in 2003–04 (Cup 2)."


def test_a_second_key_must_keep_its_header(put, select, wording):
    wording("Ada Brook scored 7 goals in 2001 for Osk Park.")
    put("| Year | Venue | Goals |\n|---|---|---|\n| 2001 | Osk Park | 7 |\n| 2001 | Tarn | 3 |")
    assert select("SELECT fallback FROM plans WHERE label = 'Goals'") == [
        "wording lacks the header"
    ]


@pytest.mark.parametrize(
    ("fields", "statements"),
    [
        ("| Alma mater | Calder College |", ["The alma mater of Ada Brook is Calder College."]),
        (
            "| Awards | Gold · Ivy |",
            [f"The awards of Ada Brook include {a}." for a in ("Gold", "Ivy")],
        ),
        ("| Speed | 40 km/h |", ["The speed of Ada Brook is 40 km/h."]),
        ("| Died | 1990 |", ["Ada Brook died 1990."]),
        ("| Known for | Mosses |", ["Ada Brook is known for Mosses."]),
        (
            "| 2007 | Team: Osk · Apps: 3 |",
            [
                "For 2007, the team of Ada Brook is Osk.",
                "For 2007 and Team Osk, the apps of Ada Brook is 3.",
            ],
        ),
    ],
)
def test_plain_wording_of_a_field_is_a_sentence(put, select, model, fields, statements):
    model.tamper = lambda body, reply: "" if rule_for(body["messages"]) is plan else reply
    put(f"| Infobox | Ada Brook |\n| --- | --- |\n{fields}")
    assert select("SELECT statement FROM facts ORDER BY id") == statements


def test_a_citation_is_one_fact_and_a_short_sentence_is_read(put, select):
    citation = "Tom Vane, Ines Quarrel and Lars Imre: Northern Mosses, Calder Press, Osk, 1970"
    put(f"- {citation}\n- Tarn hosts a yearly sheep fair.")
    assert select("SELECT value FROM facts ORDER BY char_start") == [
        citation,
        "a yearly sheep fair",
    ]
