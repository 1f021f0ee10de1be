import gzip
import json
from pathlib import Path

import pytest

from afcs_store import Store
from afcs_store.workers import work

ARTICLE = Path(__file__).parents[1] / "examples" / "orla-penhallow.md"
SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.model
def test_the_whole_job_runs_on_a_real_model(database_url):
    with Store(database_url, engine="local", model=SMALLEST) as store:
        store.ingest(ARTICLE)
        assert work(store).failed_tasks == 0
        store.export("shards")
        facts = list(
            store.sql("""
                SELECT f.id, value, evidence, substr(d.text, char_start + 1, char_end - char_start)
                FROM facts f JOIN documents d ON d.id = document_id WHERE status = 'supported'
            """)
        )
        texts = {text for (text,) in store.sql("SELECT text FROM samples")}
    assert {"3 february 1924", "botanist"} <= {fact[1].lower() for fact in facts}
    assert all(evidence == slice for *_, evidence, slice in facts)
    [shard] = Path("shards").rglob("*.jsonl.gz")
    exported = list(map(json.loads, gzip.decompress(shard.read_bytes()).splitlines()))
    assert {sample["text"] for sample in exported} == texts != set()
    stated = {id for sample in exported for id in sample["metadata"]["fact_ids"]}
    assert set() < stated <= {fact[0] for fact in facts}
