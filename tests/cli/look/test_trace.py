import json
import re
import shutil
from pathlib import Path

import pytest

from afcs_store.export.origins import locate
from afcs_store.workers import work
from tests.export.vocabularies import byte_level
from tests.ingest.pages import revision
from tests.stores import ARTICLE, biography, execute

STATING = "SELECT min(id) FROM samples WHERE text LIKE '%310%' AND format <> 'qa'"
FACT = "SELECT min(id) FROM facts WHERE statement LIKE '%310%'"


@pytest.fixture
def revise(store):
    def revise(text, revision_id):
        store.ingest_records([revision(1, revision_id, text, title="Ada Brook")])
        work(store)

    return revise


def test_a_sample_leads_to_its_facts_verdicts_revision_model_and_prompts(revise, afcs, select):
    revise(ARTICLE, 100)
    [id] = select(STATING)
    found = json.loads(afcs("trace", id, "--json").stdout)
    stated = select("SELECT fact_id FROM sample_facts WHERE sample_id = :id ORDER BY 1", id=id)
    assert sorted(found["samples"][0]["fact_ids"]) == stated
    assert {each["fact_id"] for each in found["verdicts"] if each["latest"]} >= set(stated)
    assert {fact["revision_id"] for fact in found["facts"]} == {100}
    pinned = select("SELECT model, prompts FROM pins WHERE recipe = 'afcs'")
    assert [(pin["model"], pin["prompts"]) for pin in found["pins"]] == pinned
    printed = afcs("trace", id).stdout
    for part in ("evidence   The Varn Institute employs 310", "revision 100", "model      standin"):
        assert part in printed


def test_retired_rows_keep_their_revision_and_their_releases(revise, store, select):
    revise(ARTICLE, 100)
    [sample], [fact] = select(STATING), select(FACT)
    first = store.export("first")
    revise(ARTICLE.replace("Nora", "Vera"), 101)
    second = store.export("second")
    store.export("without", where="text NOT LIKE '%310%'")
    revise(ARTICLE.replace("310", "475"), 102)
    store.export("third")
    store.prune()
    back, forward = store.trace(sample), store.trace_fact(fact)
    [old] = forward.facts
    assert (old.state, old.revision_id, old.char_start) == ("retired", 101, None)
    assert "310" in old.evidence
    assert old in back.facts
    assert back.samples[0] in forward.samples
    assert (back.samples[0].state, back.documents[0].revision_id) == ("retired", 102)
    assert [release.id for release in forward.releases] == [first.id, second.id]
    store.remove("Ada Brook")
    assert store.trace(sample).documents[0].removed


def test_a_sample_is_found_in_any_part_of_a_release(put, store, select, monkeypatch):
    monkeypatch.setattr("afcs_store.export.select.idset.PART", 2)
    put(ARTICLE)
    release = store.export("out", where="id % 3 <> 0")
    for id in select("SELECT id FROM samples"):
        assert store.trace(id).samples[0].release_ids == ([release.id] if id % 3 else [])


def test_redo_and_rejection_show_in_the_state_and_the_pin(put, store, select):
    put(ARTICLE)
    rejected, old, *_ = select("SELECT id FROM samples ORDER BY id")
    store.reject("samples", [rejected])
    execute(store, "UPDATE afcs.pins SET model = 'older'")
    store.redo("extract")
    work(store, repin=True)
    assert [store.trace(id).samples[0].state for id in (rejected, old)] == [
        "rejected",
        "superseded",
    ]
    assert {fact.state for fact in store.trace(old).facts} == {"superseded"}
    assert [pin.model for pin in store.trace(old).pins] == ["older"]
    assert [pin.model for pin in store.trace(select(STATING)[0]).pins] == ["standin"]


def test_each_mention_of_a_fact_leads_to_its_samples_even_when_retired(put, store, select):
    put("Ada Brook won 310 medals.\n\n## Later\n\nAda Brook won 310 medals.")
    mentions = select("SELECT id FROM facts WHERE statement LIKE '%310%'")
    release = store.export("out")
    put("Rome lies in Italy.")
    assert len(mentions) > 1
    for id in mentions:
        assert [each.id for each in store.trace_fact(id).releases] == [release.id]


@pytest.mark.parametrize("format", ["jsonl", "parquet", "chat", "olmo"])
def test_a_position_in_a_shard_leads_to_its_sample(put, afcs, store, tmp_path, format):
    put(ARTICLE)
    tokenizer = byte_level(tmp_path / "tokenizer.json") if format == "olmo" else None
    release = store.export("out", format=format, tokenizer=tokenizer)
    shard = next(
        Path("out", file.path)
        for file in release.files
        if "/train/" in file.path and not re.search(r"^facts|^lineage|\.csv", file.path)
    )
    position, ids = 0, []
    for _ in range(release.samples):
        origin = locate(shard, position)
        position, ids = origin.end, [*ids, origin.sample_id]
    assert set(ids) == {id for (id,) in store.sql("SELECT sample_id FROM release_samples")}
    found = json.loads(afcs("trace", shard, position - 1, "--json").stdout)
    assert found["origin"]["sample_id"] == found["samples"][0]["id"] == ids[-1]
    assert found["origin"]["release_id"] == found["releases"][0]["id"] == release.id
    assert f"from 0 to {position - 1}" in afcs("trace", shard, position, status=2).stderr


def test_another_stores_shard_is_not_taken_for_this_ones(put, afcs, store, monkeypatch):
    put(biography(1))
    store.export("out")
    shard = "out/documents/train/part-00000.jsonl.gz"
    execute(store, "DELETE FROM afcs.releases")
    assert "not from this store" in afcs("trace", shard, 0, status=2).stderr
    Path("out/manifest.json").unlink()
    assert "manifest" in afcs("trace", shard, 0, status=2).stderr
    monkeypatch.setenv("AFCS_DATABASE_URL", "no store")
    assert "Ada Brook" in afcs("trace", shard, 0, "--no-store").stdout


def test_a_wrong_call_is_explained(put, afcs, store):
    put(biography(1))
    store.export("out", format="parquet")
    Path("cut.jsonl.gz").write_bytes(b"\x1f\x8b\x08")
    shutil.copy("out/README.md", "text.parquet")
    for arguments, message in {
        (): "--fact",
        (1, "--fact", 1): "--fact",
        (9999,): "No sample has the id 9999",
        ("--fact", 9999): "No fact has the id 9999",
        (2**63,): "not in the range",
        ("out",): "position",
        ("out", 0): "is no file",
        ("out/facts/train/part-00000.parquet", 0): "has no lineage",
        ("cut.jsonl.gz", 0): "cannot be read",
        ("text.parquet", 0): "cannot be read",
    }.items():
        assert message in afcs("trace", *arguments, status=2).stderr
