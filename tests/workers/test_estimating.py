import json
import random
from pathlib import Path

import pytest

from afcs_store.sources import read
from afcs_store.workers import work
from afcs_store.workers.estimating import survey
from tests.stores import biography, write_records

FIGURES = {
    "documents": "SELECT count(*) FROM documents",
    "facts": "SELECT count(*) FROM facts",
    "sample_tokens": "SELECT sum(tokens) FROM samples",
    "calls": "SELECT sum(calls) FROM usage",
    "prompt_tokens": "SELECT sum(prompt_tokens) FROM usage",
    "output_tokens": "SELECT sum(output_tokens) FROM usage",
}


def uneven(path, count, longest):
    """Documents of which a few hold most of the text."""
    chance = random.Random(0)
    lengths = (min(int(chance.paretovariate(1)), longest) for _ in range(count))
    texts = ("\n\n".join(biography(100 * id + n) for n in range(k)) for id, k in enumerate(lengths))
    return write_records(path, {str(id): text for id, text in enumerate(texts)})


def test_a_sample_projects_the_whole_and_writes_nothing_to_the_store(afcs, store, select, tmp_path):
    path = uneven(tmp_path / "people.jsonl", 40, 12)
    found = json.loads(afcs("estimate", path, "--sample", 10, "--json").stdout)
    assert found["sampled"] == 10 and select("TABLE documents") == select("TABLE usage") == []
    store.ingest(path)
    work(store)
    for name, sql in FIGURES.items():
        assert found[name] == pytest.approx(float(select(sql)[0]), rel=0.2), name
    for name, (low, high) in found["intervals"].items():
        assert low <= found[name] <= high
    assert found["disk_bytes"] > 0


def test_a_fault_is_named_beside_the_figures(afcs, tmp_path):
    path = write_records(tmp_path / "one.jsonl", {"1": biography(1)})
    with Path(path).open("a") as file:
        file.write("\nnot json\n")
    result = afcs("estimate", path, status=1)
    assert "From a sample of 1 documents" in result.stdout and "one.jsonl" in result.stderr


@pytest.mark.parametrize("options", [[], ["--sample", 0], ["--recipe", "best"]])
def test_an_empty_source_or_a_wrong_option_is_refused(afcs, model, tmp_path, options):
    texts = {"1": biography(1)} if options else {}
    afcs("estimate", write_records(tmp_path / "in.jsonl", texts), *options, status=2)
    assert model.requests == []


def test_the_projection_is_unbiased_and_its_interval_mostly_holds_the_truth(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "PARSED", 60)
    records = list(read([str(uneven(tmp_path / "people.jsonl", 300, 6))]))
    chance = random.Random(0)
    costs = {record.source_id: record.size * chance.uniform(0.5, 1.5) for record in records}
    truth, totals = sum(costs.values()), []
    for seed in range(30):
        surveyed = survey.Survey(records, 12, seed)
        assert len(surveyed.pilot) == 12 and surveyed.documents().estimate == 300
        totals.append(surveyed.total([costs[record.source_id] for record in surveyed.pilot]))
    assert sum(total.estimate for total in totals) / 30 == pytest.approx(truth, rel=0.05)
    assert sum(total.low <= truth <= total.high for total in totals) >= 26
    assert all(total.high < 2 * total.low for total in totals)
