import asyncio

import pytest

from afcs_store.settings import Settings
from afcs_store.synthesis.model import EngineError
from afcs_store.workers.engines import open_nli
from afcs_store.workers.engines.local.nli import label_positions


def entail(pairs, **settings):
    async def main():
        async with open_nli(Settings(**settings)) as model:
            return await asyncio.gather(*(model.entail(*pair) for pair in pairs))

    return asyncio.run(main())


def test_labels_are_found_by_name():
    assert label_positions("m", {0: "CONTRADICTION", 1: "NEUTRAL", 2: "ENTAILMENT"}) == (2, 0)
    assert label_positions("m", {0: "not_entailment", 1: "entailment"}) == (1, None)
    with pytest.raises(EngineError, match="has the labels sad, glad"):
        label_positions("m", {0: "sad", 1: "glad"})


def test_the_model_is_loaded_at_the_first_call(tmp_path):
    assert entail([], nli_model=str(tmp_path)) == []
    with pytest.raises(EngineError, match=f"Cannot load {tmp_path}"):
        entail([("a", "b")], nli_model=str(tmp_path))


@pytest.mark.model
def test_each_pair_gets_its_own_score_and_a_long_premise_keeps_its_end():
    premise = "The bridge opened in 1932."
    true, false, long = entail(
        [
            (premise, "The bridge was opened in 1932."),
            (premise, "The bridge opened in 1987."),
            ("Rain fell all day. " * 200 + premise, premise),
        ]
    )
    assert true.entails > 0.9
    assert false.contradicts > 0.9
    assert (long.tokens, long.entails > 0.5) == (512, True)
