"""Each ablation changes the one thing that it names, in both recipes that have facts."""

import json
from itertools import cycle

import pytest

from afcs_store import Store
from afcs_store.workers import work
from tests.standin import baselines
from tests.stores import ARTICLE, assert_true_to_text

pytestmark = pytest.mark.parametrize("recipe", ["afcs", "afcs-paper"])

QA_ONLY = {"passages": {}, "question_share": 1, "cell_question_share": 1}


@pytest.fixture
def run(put, recipe):
    def run(text=ARTICLE, **settings):
        put(text, recipes=[recipe], drain=False)
        with Store(recipes={recipe: settings}) as store:
            work(store)

    return run


def test_no_verification_supports_every_fact_with_no_call(run, store, put, select):
    run(verify=False)
    assert set(select("SELECT status FROM facts")) == {"supported"}
    assert sorted(select("SELECT stage FROM usage")) == ["extract", "generate"]
    put(ARTICLE.replace("310", "877"), drain=False)
    assert_true_to_text(store)


def test_the_generic_extractor_reads_every_kind_of_content(run, model, select):
    run(extractor="generic")
    calls = len(model.prompts(baselines.any_facts))
    assert select("SELECT calls FROM usage WHERE stage = 'extract'") == [calls]
    assert {"prose", "table", "list", "infobox"} <= set(select("SELECT section_type FROM facts"))
    assert select("SELECT id FROM samples")


@pytest.mark.parametrize("questions", [1, 3])
def test_questions_only_gives_a_fact_so_many(run, model, select, questions):
    wordings = cycle(
        [
            "When was Ada Brook born?",
            "What is the year in which Ada Brook was born?",
            "Ada Brook was born in which year?",
        ]
    )

    def vary(body, reply):
        if '"question": ' in reply:
            return json.dumps([each | {"question": next(wordings)} for each in json.loads(reply)])
        return next(wordings) if reply.endswith("?") else reply

    model.tamper = vary
    run("Ada Brook was born in 1921.", questions=questions, **QA_ONLY)
    assert set(select("SELECT format FROM samples")) == {"qa"}
    assert max(select("SELECT count(*) FROM samples GROUP BY answer")) == questions


def test_half_the_facts_are_written_from(run, select):
    run("\n\n".join(f"Ada Brook won {n} medals in Leeds." for n in range(10, 70)), fact_share=0.5)
    facts = select("SELECT id FROM facts WHERE status = 'supported' AND value_type = 'number'")
    used = set(facts) & set(select("SELECT unnest(written_from) FROM afcs.samples"))
    assert len(facts) >= 60
    assert 0.3 < len(used) / len(facts) < 0.7
