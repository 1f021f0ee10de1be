"""The `afcs-paper` recipe, through the queue and the stand-in."""

import json

import pytest

from afcs_store.synthesis.paper.replies import objects
from afcs_store.workers import work
from tests.standin import paper as rules
from tests.standin.replies import rule_for

PAPER = ["afcs-paper"]
PROSE = "Ada Brook was born in Leeds. She built the mill at Varn Head."
TABLE = "| Season | Goals |\n| --- | --- |\n| 1971 | 14 |\n| 1972 | 14 |\n| 1973 | 9 |"


@pytest.fixture
def reply(model):
    """Replace the stand-in's replies to one prompt with records, or by a function of the usual."""

    def reply(rule, instead):
        def tamper(body, usual):
            if rule_for(body["messages"]) is not rule:
                return usual
            return instead(usual) if callable(instead) else json.dumps(instead)

        model.tamper = tamper

    return reply


def record(subject, predicate, value, span):
    return {"subj": subject, "pred": predicate, "val": value, "source_span": span}


def test_every_fact_gets_a_question_and_another_sample(put, select, model):
    put(f"{PROSE}\n\n- Ferrow Medal\n\n{TABLE}", recipes=PAPER)

    assert select("SELECT section_type, facts, covered FROM coverage ORDER BY 1") == [
        ("list", 1, 1),
        ("prose", 2, 2),
        ("table", 3, 3),
    ]
    assert select("SELECT count(*) FROM samples WHERE format = 'qa'") == [6]
    assert select("SELECT evidence FROM facts WHERE value = 'Leeds'") == ["Brook was born in Leeds"]
    assert all(body["response_format"]["type"] == "json_schema" for body in model.requests)


def test_calls_from_one_prompt_differ_only_in_their_last_message(put, model):
    put(f"{PROSE}\n\n## Later\n\nThe mill was sold to Tom Reed.", recipes=PAPER)

    prefixes = {json.dumps(body["messages"][:-1]) for body in model.requests}
    assert len(model.requests) > len(prefixes) == 4


def test_complete_objects_are_salvaged_from_a_cut_off_reply():
    cut = '```json\n{"facts": [{"val": "a {b}", "n": 3}, {"val": ["x", "y\\u0000"]}, {"val": "z'

    assert list(objects(cut)) == [{"val": "a {b}", "n": "3"}, {"val": "x, y"}]


def test_sentences_that_a_cut_off_reply_did_not_reach_are_read_again(put, select, reply, model):
    reply(rules.prose, lambda usual: usual.replace("}, {", "}, {" + " " * 9000))
    put(PROSE, recipes=PAPER)

    assert select("SELECT value FROM facts ORDER BY char_start") == ["Leeds", "Varn Head"]
    assert len(model.prompts(rules.prose)) == 2


def test_a_record_goes_to_the_row_that_it_names_or_to_none(put, select, reply):
    misquoted = record("Ada Brook", "scored in 1972", "14", "1971 | 14")
    in_doubt = record("Ada Brook", "scored", "14", "14")
    invented = record("Ada Brook", "scored", "77", "seventy-seven goals")
    reply(rules.table, [misquoted, in_doubt, invented])
    put(TABLE, recipes=PAPER)

    assert select("SELECT predicate, evidence FROM facts") == [("scored in 1972", "| 1972 | 14 |")]
    assert select("SELECT count FROM drops WHERE reason = 'span fits no one segment'") == [2]


def test_an_edit_retires_its_samples_and_reads_only_the_new_sentence(put, select, model):
    put(PROSE, recipes=PAPER)
    model.requests.clear()
    put(PROSE.replace("Varn Head", "Orm Point"), recipes=PAPER)

    [asked] = model.prompts(rules.prose)
    assert asked.endswith("Text:\nShe built the mill at Orm Point.")
    assert select("SELECT text FROM samples WHERE text LIKE '%Varn%'") == []
    assert select("SELECT facts, covered FROM coverage") == [(2, 2)]


def test_repeated_questions_go_and_a_fact_keeps_at_most_two(put, select, reply):
    asked = [
        "In which English city was Ada Brook born?",
        "in which English city was Ada Brook born",
        "In which English city was Ada Brooke born?",
        "Where was Ada Brook born?",
        "What is the birthplace of Ada Brook?",
    ]
    reply(rules.questions, [{"fact_id": 1, "question": each} for each in asked])
    put("Ada Brook was born in Leeds.", recipes=PAPER)

    kept = select("SELECT question, answer FROM samples WHERE format = 'qa' ORDER BY id")
    assert kept == [(asked[0], "Leeds"), (asked[3], "Leeds")]


def test_a_sample_that_states_no_fact_is_kept_but_a_repeated_span_is_not(put, select, reply):
    summaries = ["Ada Brook flew to Mars.", "Ada Brook built the mill at Varn Head."]
    records = [
        {"fact_id": id, "input_text": PROSE, "summary": text}
        for id, text in enumerate(summaries, 1)
    ]
    reply(rules.passages, records)
    put(PROSE, recipes=PAPER)

    linked = "SELECT text, EXISTS (SELECT FROM sample_facts WHERE sample_id = id) FROM samples"
    assert select(f"{linked} WHERE format <> 'qa'") == [(summaries[0], False)]


@pytest.mark.parametrize(
    ("rule", "calls", "failures"),
    [(rules.prose, 1, 2), (rules.verify, 2, 2), (rules.questions, 1, 2), (rules.passages, 1, 2)],
)
def test_work_ends_when_replies_are_no_json(
    put, store, select, model, reply, rule, calls, failures
):
    reply(rule, lambda usual: "I cannot help with that.")
    put(PROSE, recipes=PAPER, drain=False)

    assert work(store).failures == failures
    assert len(model.prompts(rule)) == calls
    assert select("SELECT count(*) FROM tasks") == [0]
