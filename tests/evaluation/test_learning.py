"""`benchmarks.learning`, on the stand-in and a tiny random model. This measures nothing."""

import random
from collections import Counter
from contextlib import nullcontext
from itertools import chain

import pytest
import torch
from click.testing import CliRunner
from transformers import AutoModelForCausalLM

from benchmarks.learning import corpora, questions
from benchmarks.learning.__main__ import main
from benchmarks.learning.batches import PRIMER_SHARE, batches
from benchmarks.learning.documents import SETS, Data
from benchmarks.learning.learner import Learner
from benchmarks.learning.runs import is_right
from tests.workers.engines.test_local import save_model

TEXTS = ["Ada was born in Leeds.", "Tom sang. " * 12, "Question: Who?\nAnswer: Ada"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("llama"))


def test_no_document_is_in_two_sets_or_in_the_primer(shared):
    data = Data(shared)
    passages = [*data.other_films, *(each for name in SETS for each in data.documents(name).all)]
    in_sets = Counter(passage.title for passage in passages[len(data.other_films) :])

    assert set(in_sets.values()) == {1}
    assert in_sets.keys().isdisjoint(film.title for film in data.other_films)
    for story in chain(*(data.documents(name).stories for name in SETS)):
        assert [entry.answer in story.text for entry in story.gold] == [True] * 5


@pytest.mark.parametrize("seed", range(10))
def test_every_corpus_gets_the_same_steps_and_tokens_of_whole_samples(seed):
    chance = random.Random(seed)
    corpus = [[n] * chance.randint(1, 90) for n in range(1, chance.randint(2, 60))]
    steps = batches(corpus, [[0] * 20], 10_000, 100, seed)
    seen = Counter(sample[0] for sample in chain(*steps))

    assert len(steps) == 100
    assert 10_000 <= sum(map(len, chain(*steps))) < 10_090
    assert 20 * seen.pop(0) == pytest.approx(PRIMER_SHARE * 10_000, abs=30)
    assert max(seen.values()) - min(seen.values()) <= 1


@pytest.mark.parametrize(
    ("said", "answer", "expected"),
    [
        ("March 31, 2023", "31 March 2023", True),
        ("17 March 2023", "31 March 2023", False),
        ("Ann Lee and Bo Fox", "Ann Lee, Bo Fox, Cy Roe", True),
        ("Ann Roe", "Ann Lee", False),
        ("", "—", False),
    ],
)
def test_an_answer_needs_most_words_and_every_number(said, answer, expected):
    assert is_right(said, answer) is expected


def test_a_written_question_must_be_answered_by_the_source_and_not_by_itself():
    lines = ["Who sang? | Tom", "Who sang? | Bob", "Did Tom sing? | Tom", "Here they are: Tom"]
    [kept] = questions.fair("tables", "Tom", "Tom sang.", lines)

    assert (kept.prompt, kept.answer) == ("Question: Who sang?\nAnswer:", "Tom")


def test_samples_in_one_row_have_the_losses_and_gradients_that_they_have_alone(tiny):
    learner, plain = Learner(tiny), AutoModelForCausalLM.from_pretrained(tiny)
    samples = [learner.sample(text) for text in TEXTS]
    rows = (torch.tensor([[0, *sample]]) for sample in samples)
    losses = [plain(row, labels=row).loss for row in rows]
    sum(loss * len(sample) for loss, sample in zip(losses, samples, strict=True)).backward()
    states, targets = learner._states(samples)
    states.backward(learner._gradient(states, targets) * len(targets))

    likelihoods = learner.likelihoods([([], sample) for sample in samples])
    assert likelihoods == pytest.approx([-loss.item() for loss in losses], abs=0.03)
    ours, theirs = (n.model.layers[0].mlp.up_proj.weight.grad for n in (learner.network, plain))
    assert (ours - theirs).norm() < 0.1 * theirs.norm()


def test_a_learner_recites_what_it_was_trained_on(tiny):
    learner = Learner(tiny)
    learner.train([[learner.sample(TEXTS[0]), learner.sample(TEXTS[2])]] * 80, rate=0.01)
    prompts = [learner.encode("Ada was born in"), learner.encode("Question: Who?\nAnswer:")]

    assert learner.continuations(prompts, [20, 3]) == [" Leeds.", " Ad"]


def test_the_steps_resume_and_a_changed_corpus_needs_a_new_run(
    shared, tiny, store, model, monkeypatch, tmp_path
):
    def step(*words):
        arguments = ["--home", tmp_path, "--data", shared, *words]
        return CliRunner().invoke(main, map(str, arguments), catch_exceptions=False).output

    monkeypatch.setattr(corpora, "scratch_store", lambda keep: nullcontext(store))
    model.tamper = lambda body, reply: "Where is Saura Church's parish? | Saura\nWhere? | Inndyr"
    runs = ("tune", "raw@1024", "none@0", "--model", tiny)

    assert "tune: 2 questions" in step("questions")
    assert "raw: 17 samples" in step("corpus", "tune", "raw")
    assert step("train", *runs).count("CPU seconds") == 2
    assert step("train", *runs) == ""
    assert "### Tables\n\n| 1 questions | Right | Lead of raw@1024 |" in step("show", *runs)
    file = tmp_path / "tune" / "raw.json"
    file.write_text(file.read_text().replace("2023", "2024"))
    assert "raw@1024 has no run" in step("show", *runs)
