"""A probe asks about facts that the release trains, in words that it does not."""

import json
from pathlib import Path

import pytest

from afcs_store.export import export
from afcs_store.sources.questions import read_questions
from tests.export.releases import lines, texts
from tests.export.stores import Sample, qa


@pytest.mark.parametrize(
    "options", [{}, {"validation": 0.2}, {"tokens": 150}, {"tokens": 700, "repeat": True}]
)
def test_its_questions_are_held_out_and_their_facts_are_trained(towns, out, options):
    manifest = export(towns.engine, out, probe=3, **options)
    questions = read_questions(out / "probe.json")
    assert len(questions) == manifest.probe == manifest.dropped["probe"] == 3
    for question in questions:
        (town,) = question.titles
        assert question.text == f"When was {town} founded?"
        assert question.aliases == (f"120{town[-1]}",)
        assert not any(question.text in text for text in texts(out))
    trained = {fact for line in lines(out) for fact in line["metadata"]["fact_ids"]}
    rows = json.loads((out / "probe.json").read_text())
    assert all(trained.issuperset(row["fact_ids"]) for row in rows)


def test_a_fact_keeps_one_sample_and_a_short_probe_says_so(corpus, out, caplog):
    samples = [qa("Only this?", "Yes", "a"), qa("One way?", "B", "b"), qa("Another?", "B", "b")]
    corpus.add("A", [*samples, Sample("Never asked.", "c"), qa("On no fact?", "No")])
    manifest = export(corpus.engine, out, probe=5)
    assert (manifest.probe, manifest.coverage) == (1, 1)
    assert read_questions(out / "probe.json")[0].aliases == ("B",)
    assert "The probe has 1 questions, not 5" in caplog.text


def test_a_share_is_still_met(towns, out):
    assert export(towns.engine, out, probe=5, share=0.5, of=500).tokens >= 250


def test_a_delta_does_not_train_on_it(towns, out):
    base = export(towns.engine, out, probe=3)
    assert export(towns.engine, Path("delta"), since=base.id).samples == 0
