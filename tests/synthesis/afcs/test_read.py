import pytest

from afcs_store.sources import ReadOptions
from afcs_store.workers import work
from tests.standin.afcs import extract, verify

SUPPORTED = "SELECT statement FROM facts WHERE status = 'supported' ORDER BY char_start, id"
TEXT = "Ina Holt was a mayor. She was elected in 1921. There is more to say."


def test_one_call_reads_a_paragraph_and_each_fact_has_its_sentence(put, script, model, select):
    script({extract: "1 [Ina Holt] was a {mayor}.\n2 [Ina Holt] was elected in {1921}.\n3 -"})
    put(TEXT)
    assert len(model.prompts(extract)) == len(model.prompts(verify)) - 1 == 1
    assert select("SELECT subject, predicate, value, evidence FROM facts ORDER BY id") == [
        ("Ina Holt", "was a", "mayor", "Ina Holt was a mayor."),
        ("Ina Holt", "was elected in", "1921", "She was elected in 1921."),
    ]


def test_after_an_edit_the_paragraph_is_shown_and_only_the_new_sentence_is_asked(put, model):
    put(TEXT)
    model.requests.clear()
    put(TEXT.replace("1921", "1925"))
    assert model.prompts(extract)[0].splitlines()[1:] == [
        "> Ina Holt was a mayor.",
        "1 She was elected in 1925.",
        "> There is more to say.",
    ]


def test_a_skipped_sentence_and_a_missed_number_are_asked_for(put, script, model, select):
    first = "1 [Ina Holt] was a {mayor}.\n2 [Ina Holt] was {elected}."
    script({extract: [first, "1 [Ina Holt] was elected in {1921}.\n2 -"]})
    put(TEXT)
    assert "In line 1: 1921\nIn line 2: There is more" in model.prompts(extract)[1]
    assert "Ina Holt was elected in 1921." in select(SUPPORTED)


def test_a_reply_that_is_cut_off_is_continued_and_its_last_line_never_kept(put, script, select):
    whole = "1 [Jade] can contain {blacks, reds, pinks and violets}."
    script(
        {
            extract: [
                "1 [Jade] is {a stone}.\n1 [Jade] can contain {blacks, reds}" + " " * 9000,
                whole,
            ]
        }
    )
    put("Jade is a stone, and can contain blacks, reds, pinks and violets.")
    assert select("SELECT value FROM facts ORDER BY id") == [
        "a stone",
        "blacks, reds, pinks and violets",
    ]


def test_a_reply_that_never_ends_is_a_failure(put, script, select):
    numbers = iter(range(10**6))
    script(
        {extract: lambda _: "".join(f"1 [Jade] is {{no. {next(numbers)}}}.\n" for _ in range(2000))}
    )
    put("Jade is a stone.")
    assert select("SELECT error FROM failures") == ["cut off"]
    assert select("SELECT id FROM facts") == []


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Ina Holt was a mayor.", "subject or value not marked"),
        ("[Ina Holt] was {a mayor" + " and a very good one too" * 3 + "}.", "loops"),
        ("[Ina Holt] sold {beans}.", "from another sentence"),
    ],
)
def test_a_line_that_is_no_fact_is_counted(put, script, select, line, reason):
    script({extract: [f"1 {line}"]})
    put("Ina Holt was a mayor.")
    assert select("SELECT reason FROM drops") == [reason]
    assert select("SELECT id FROM facts") == select("SELECT text FROM failures") == []


def test_a_cell_that_no_model_words_is_stored_and_never_stated(put, script, select):
    script({extract: "1 [Ormby] had {310} people in 1921."})
    put("| Year | People | TP |\n| --- | --- | --- |\n| 1921 | 310 | XQ |", title="Ormby")
    missed = "SELECT predicate, value, reason, column_index FROM facts WHERE reason IS NOT NULL"
    assert select(missed) == [("TP", "XQ", "no model could word it", 2)]
    assert select("SELECT text FROM samples WHERE text ~ 'XQ'") == []


def test_another_language_is_named_and_gets_more_room(store, model, tmp_path):

    budgets = []
    for language in ("en", "ta"):
        (tmp_path / f"{language}.md").write_text("Chennai lies in India.")
        store.ingest(f"{language}.md", options=ReadOptions(language=language))
        work(store, stages=["extract"])
        budgets.append(model.requests[-1]["max_tokens"])
    assert "Language: " in model.prompts()[-1]
    assert budgets[1] == 2 * budgets[0]


def _wide_table(size):
    rows = [[f"Head {n}" for n in range(size)], ["---"] * size]
    rows += [[f"{row}{n}" for n in range(size)] for row in range(1, 3)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _long_infobox(size):
    fields = (f"| Field {n} | Value {n} |" for n in range(size))
    return "| Infobox | Ada |\n| --- | --- |\n" + "\n".join(fields)


@pytest.mark.parametrize("make", [_wide_table, _long_infobox])
def test_the_prompts_grow_no_faster_than_the_source(put, model, make):
    sizes = []
    for size in (30, 300):
        model.requests.clear()
        put(make(size), id=str(size))
        sizes.append(sum(map(len, model.prompts())) / size)
    assert sizes[1] < 4 * sizes[0]


def test_a_refused_fact_is_read_once_more(put, script, verdicts, model, select):
    replies = [f"1 [{name}] won {{gold}} in 1921." for name in ("She", "Ina Holt")]
    script({extract: replies, verify: verdicts({"She": "vague"})})
    put("She won gold in 1921.", title="Ina Holt")
    assert model.prompts(extract)[1].endswith("- She won gold in 1921.")
    assert select(SUPPORTED) == ["Ina Holt won gold in 1921."]
    script({verify: "no"})
    put("Ina Holt won silver.", title="Ina Holt")
    assert len(model.prompts(extract)) == 4


def test_equal_cells_each_need_their_own_fact(put, script, model):
    script({extract: ["1 [Ormby] won {5} games in 1921."]})
    put("| Year | Won | Drawn | Lost |\n| --- | --- | --- | --- |\n| 1921 | 5 | 5 | 5 |")
    assert model.prompts(extract)[1].endswith("In line 1: 5; 5")


def test_a_repair_may_have_the_value_of_a_supported_fact(put, script, verdicts, select):
    first = "1 [Ada] was born in {Leeds}.\n1 [She] died in {Leeds}."
    script({extract: [first, "1 [Ada] died in {Leeds}."], verify: verdicts({"She": "vague"})})
    put("Ada was born and died in Leeds.")
    assert select(SUPPORTED) == ["Ada was born in Leeds.", "Ada died in Leeds."]


def test_a_row_of_hundreds_of_cells_is_read_to_its_end(put, select):
    put(_wide_table(300))
    assert select("SELECT count(*) FROM facts WHERE status = 'supported'") == [2 * 299]


def test_the_sentences_before_are_shown_across_a_list(put, model):
    put("Her mother Mara Quill wrote two books:\n\n- Stones\n- Ice\n\nShe moved to Oslo in 1962.")
    for prompts in model.prompts(extract), model.prompts(verify):
        assert all("Mara Quill wrote" in prompt for prompt in prompts if "She moved" in prompt)
        assert any("She moved" in prompt for prompt in prompts)


@pytest.mark.parametrize(
    ("text", "line", "value"),
    [
        ("Tom won the Mercer Prize in 1987.", "[Tom] won the Mercer Prize in 1987.", "1987"),
        (
            "| Infobox | Tom |\n| --- | --- |\n| Job | Botanist |",
            "[Tom] is a botanist.",
            "botanist",
        ),
    ],
)
def test_a_value_that_was_copied_but_not_marked_is_found(put, script, select, text, line, value):
    script({extract: [f"1 {line}"]})
    put(text)
    assert select("SELECT value FROM facts") == [value]


def test_a_statement_keeps_the_brackets_of_its_source_and_no_others(put, script, select):
    script({extract: "1 [Ina Holt] and [Tom Vane] wrote {Teh [sic] Book}."})
    put("Ina Holt and Tom Vane wrote Teh [sic] Book.")
    assert select(SUPPORTED) == ["Ina Holt and Tom Vane wrote Teh [sic] Book."]
