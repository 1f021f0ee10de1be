import pytest
from aiohttp import web

from tests.standin.afcs import extract, plan, verify, wordings
from tests.standin.replies import rule_for

SEASONS = """\
| Season | L | Cup | Scorer | Goals |
| --- | --- | --- | --- | --- |
| 1987 | 1 | RU | Iain Moll | 14 |
| 1988 | 2 | W | Ross Keir | 9 |
| 1989 | 0 | W | Ross Keir | 21 |
| 1990 | 5 | RU | Alan Roy | 1 |
| Total | 8 | | | 45 |
"""
PLAN = """\
B: [Harrow] had {@B <loss/losses>} in @A.
C: In @A, [Harrow] were {@C} of the cup.
@C W = winners
@C RU = runners-up
E: [@D] scored {@E} <goal/goals> for Harrow in @A.
read 5"""
TOTAL = "1 [Harrow] had {8} losses in all.\n1 [Harrow] scored {45} goals in total."
SUPPORTED = "SELECT statement FROM facts WHERE status = 'supported' ORDER BY id"


@pytest.fixture
def planned(put, script, verdicts, select):
    def planned(reply, text=SEASONS, refused=(), read=TOTAL):
        script({plan: reply, extract: read, verify: verdicts(refused)})
        put(text, title="Harrow")
        return select(SUPPORTED)

    return planned


def test_code_fills_the_patterns_for_every_row_and_the_exceptions_are_read(planned, model, select):
    facts = planned(PLAN)
    assert facts[:3] == [
        "Harrow had 1 loss in 1987.",
        "In 1987, Harrow were runners-up of the cup.",
        "Iain Moll scored 14 goals for Harrow in 1987.",
    ]
    assert "Harrow had 0 losses in 1989." in facts
    assert facts[-2:] == ["Harrow had 8 losses in all.", "Harrow scored 45 goals in total."]
    assert len(facts) == 14
    assert len(model.prompts(plan)) == len(model.prompts(extract)) == 1
    cell = "SELECT subject, evidence, row_index, column_index FROM facts WHERE value = '21'"
    assert select(cell) == [("Ross Keir", "1989 | 0 | W | Ross Keir | 21", 2, 4)]


def test_ordinary_words_lose_their_capital_inside_a_sentence(put, script, verdicts, select):
    kinds = ("Short film about Oslo", "DVD extra", "Drama (uncut)", "A play")
    rows = "".join(f"| Work {n} | {kind} |\n" for n, kind in enumerate(kinds))
    reply = "1 What kind of work is @A? | - | - | - | - | @B.1.lower is the kind of @A."
    script({plan: "B: [@A] is a {@B.1.lower}.", wordings: reply, verify: verdicts()})
    put(f"| Title | Kind |\n| --- | --- |\n{rows}")
    values = ["short film about Oslo", "DVD extra", "drama", "A play"]
    assert select(SUPPORTED) == [f"Work {n} is a {value}." for n, value in enumerate(values)]
    assert select("SELECT answer FROM samples WHERE format = 'qa' ORDER BY question") == values
    assert "Drama is the kind of Work 2." in select("SELECT text FROM samples")


def test_patterns_can_run_across_the_columns_and_take_parts_of_cells(planned):
    rows = ("High °C (°F) | 6.1 (43) | 7 (45)", "Rain | 14 | 11", "Snow | 3 | 1", "Fog | 2 | —")
    text = "| Month | Jan | Feb |\n| --- | --- | --- |\n" + "\n".join(f"| {r} |" for r in rows)
    reply = (
        "row 1, B-C: [Harrow] reaches {@*.1 °C} in @^.\n"
        "B-C: [Harrow] has {@*} <day/days> of @A in @^.\n"
        "@^ Jan = January\n@^ Feb = February\n@A Snow = snow"
    )
    facts = planned(reply, text)
    assert facts[:2] == ["Harrow reaches 6.1 °C in January.", "Harrow reaches 7 °C in February."]
    assert facts[5:] == [
        "Harrow has 1 day of snow in February.",
        "Harrow has 2 days of Fog in January.",
    ]


def test_a_row_with_a_gap_takes_the_next_pattern_or_is_read(planned, model):
    text = SEASONS.replace("Alan Roy", "?")
    facts = planned(f"{PLAN}\nE: [Harrow]'s top scorer had {{@E}} in @A.", text)
    assert "Harrow's top scorer had 1 in 1990." in facts
    assert not any("  " in fact or "?" in fact for fact in facts)


def test_a_cell_cannot_move_the_marks_or_fill_a_placeholder(planned, select):
    planned(PLAN, SEASONS.replace("Iain Moll", "{Iain} @B <a/b>"))
    assert select("SELECT subject FROM facts WHERE value = '14'") == ["{Iain} @B <a/b>"]


@pytest.mark.parametrize(
    ("first", "fault"),
    [
        (PLAN.partition("\n")[2], "columns left out: B"),
        (PLAN.replace("[Harrow] had", "Harrow had"), "no [subject] or no {value}"),
        (PLAN.replace("in @A.", "in @Q.", 1), "no such column"),
        (PLAN.replace("<loss/losses>}", "<loss}/losses>"), "<one/many> takes just two"),
        (PLAN.replace("<goal/goals>", "<gol/gole/goli>"), "<one/many> takes just two"),
        (f"row 9, B: [Harrow] forfeited {{@B}}.\n{PLAN}", "no such row"),
        (PLAN.replace("{@B <", "{@E <"), "its own cell is missing"),
        (
            PLAN.replace("had {@B", "never had {@B"),
            "untrue or unclear when filled in: Harrow never",
        ),
    ],
)
def test_a_plan_is_asked_for_again_with_its_fault_named(planned, model, first, fault):
    assert len(planned([first, PLAN], refused={"never": "no"})) == 14
    assert f"without this fault: {fault}" in model.prompts(plan)[1]


@pytest.mark.parametrize(("reply", "calls"), [("read all", 1), ("Sorry.", 2)])
def test_the_rows_of_a_table_with_no_plan_are_read(put, script, model, select, reply, calls):
    script({plan: reply})
    put(SEASONS)
    assert len(model.prompts(plan)) == calls
    assert select("SELECT count(fallback) FROM plans") == [1]
    assert len(select(SUPPORTED)) == 18


def test_a_row_of_another_shape_is_verified_by_itself_and_then_read(planned, model):
    """The plan has not seen that the last row is a total."""
    facts = planned(
        PLAN.removesuffix("read 5"), SEASONS.replace("| | 45", "| All | 45"), {"in Total": "vague"}
    )
    assert not any("in Total" in fact for fact in facts)
    assert len(facts) == 14


def test_a_long_table_costs_the_same_few_calls_as_a_short_one(put, model, select):
    calls = []
    for size in (20, 400):
        rows = "".join(f"| Film {n} | {1000 + n} | Part {n} |\n" for n in range(2, size))
        model.requests.clear()
        put(f"| Film | Year | Role |\n| --- | --- | --- |\n{rows}", id=str(size))
        calls.append([len(model.prompts(rule)) for rule in (plan, extract, wordings)])
    assert calls == [[1, 0, 1]] * 2
    assert select("SELECT count(*) FROM samples WHERE style = 'question'") == [2 * (18 + 398)]


def test_a_row_that_repeats_a_key_has_the_other_row_verified_again(planned, put, select):
    refused = {"1989": "vague"}
    planned(PLAN)
    put(
        SEASONS.replace("| 1990", "| 1989 | 7 | RU | Tom Ash | 3 |\n| 1990"),
        title="Harrow",
        drain=False,
    )
    assert "Harrow had 0 losses in 1989." not in select(SUPPORTED)
    assert "Harrow had 2 losses in 1988." in select(SUPPORTED)
    text = SEASONS.replace("| 1990", "| 1989 | 7 | RU | Tom Ash | 3 |\n| 1990")
    assert "Harrow had 0 losses in 1989." not in planned(PLAN, text, refused)


def test_every_row_is_verified_once_and_falls_whole(planned):
    text = SEASONS.replace("Ross Keir | 9", "Subtotal | 9").replace(
        "| 1988 | 2 | W", "| 1988 | 2 | RU"
    )
    facts = planned(PLAN, text, {"1988": "vague"})
    assert not any("1988" in fact for fact in facts)


def test_a_cell_that_no_pattern_knows_of_has_its_row_read(put, script, model):
    table = "| Year | Rank | Note |\n| --- | --- | --- |\n"
    table += "".join(f"| {1990 + n} | {n + 2} | |\n" for n in range(5))
    script({plan: "B: [Ada Brook] with @A has the rank {@B}."})
    put(table)
    put(f"{table}| 1999 | 20 | Relegated |")
    assert "1 Year: 1999 | Rank: 20 | Note: Relegated" in model.prompts(extract)[0]


def test_a_table_that_is_too_long_to_plan_is_read(put, model, select):
    error = {"error": {"message": "maximum context length", "param": "input_tokens"}}
    model.tamper = lambda body, reply: (
        web.json_response(error, status=400) if rule_for(body["messages"]) is plan else reply
    )
    put(SEASONS)
    assert select("SELECT fallback FROM plans") == ["too long for the model"]
    assert len(select(SUPPORTED)) == 18


def test_a_wording_that_copies_a_cell_of_the_example_is_no_pattern(put, script, verdicts, select):
    line = "1 How many goals did @D score in @A? | - | - | - | - | @D of 1987 netted @E."
    columns = "E: [@D] scored {@E} in @A.\nskip B, C\nread 5"
    script({plan: columns, extract: "1 -", wordings: line, verify: verdicts()})
    put(SEASONS, title="Harrow")
    assert select("SELECT text FROM samples WHERE style = 'wording'") == []
    assert len(select("SELECT text FROM samples WHERE style = 'question'")) == 4


def test_a_pattern_may_use_a_word_of_the_header_that_some_cells_have(put, script, verdicts, select):
    rows = {"Osk Church": 1881, "Varn Chapel": 1884, "Ise Chapel": 1910, "Ulm Church": 1910}
    table = "".join(f"| {name} | {year} |\n" for name, year in rows.items())
    line = "1 When was @A built? | - | - | Which church in Kent was built in @B?"
    script({plan: "B: [@A] was built in {@B}.", wordings: line, verify: verdicts()})
    put(f"| Church | Built |\n| --- | --- |\n{table}", title="Kent")
    asked = select("SELECT answer FROM samples WHERE style = 'reverse' ORDER BY 1")
    assert asked == ["Osk Church", "Varn Chapel"]


def test_a_pattern_with_a_word_of_some_rows_is_verified_for_the_others(
    put, script, verdicts, select
):
    rows = ("May | home | 2", "June | away | 3", "July | away | 4", "August | home | 5")
    script(
        {
            plan: "C: [Harrow] scored {@C} goals in its @B match in @A.",
            wordings: ["1 How many goals did Harrow score at home in @A?", "1 -"],
            verify: verdicts({"at home in Ju": "no"}),
        }
    )
    put(
        "| Month | Home or away | Goals |\n| --- | --- | --- |\n"
        + "".join(f"| {r} |\n" for r in rows)
    )
    assert select("SELECT answer FROM samples WHERE text ~ 'at home' ORDER BY 1") == ["2", "5"]


def test_planned_facts_outlive_an_edit_to_the_first_sentence(put, model, select):
    put(f"Ada Brook is a season scorer.\n\n{SEASONS}")
    before = select(SUPPORTED)[-10:]
    put(f"Ada Brook is a small season scorer.\n\n{SEASONS}")
    assert set(before) <= set(select(SUPPORTED))
    assert select("SELECT reason FROM facts WHERE status <> 'supported'") == []


def test_a_fact_that_every_row_repeats_is_linked_a_few_times_a_row(put, script, verdicts, select):
    rows = "".join(f"| Town {n} | England |\n" for n in range(100))
    script({plan: "A: [Kent] has {@A}.\nB: [Kent] lies in {@B}.", verify: verdicts()})
    put(f"| Town | Land |\n| --- | --- |\n{rows}")
    assert select("SELECT count(*) FROM sample_facts") == [8 * 200]
