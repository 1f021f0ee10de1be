"""Continues to train a small model on exported windows, and asks it the questions."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch
import transformers
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from afcs_store.evaluation.qa.answering import GREEDY, posed, solved
from afcs_store.evaluation.qa.runs import read_run
from afcs_store.sources.questions import Question
from afcs_store.workers.evaluation.qa import evaluate_qa

SHOTS = 2
ANSWER_TOKENS = 16
QUESTIONS_PER_BATCH = 16
WARM_UP = 0.1
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Training(NamedTuple):
    model: str
    batch: int
    rate: float


class Outcome(NamedTuple):
    """For each question."""

    correct: list[bool]
    likelihood: list[float]
    """The mean natural logarithm of the probability of its answer's tokens."""


def train_and_ask(
    training: Training, windows: np.ndarray, questions: Sequence[Question]
) -> Outcome:
    """With no windows, this is the untrained model."""
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(training.model)
    network = transformers.AutoModelForCausalLM.from_pretrained(training.model, dtype=torch.float32)
    if len(windows):
        _train(network.to(DEVICE), torch.tensor(windows, dtype=torch.long), training)
    network.to(DEVICE, torch.bfloat16).eval()
    likelihood = _likelihoods(network, tokenizer, questions)
    with TemporaryDirectory() as folder:
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return Outcome(_correct(Path(folder), questions), likelihood)


def _train(network: torch.nn.Module, windows: torch.Tensor, training: Training) -> None:
    """AdamW with a rate that falls linearly to nothing, in the order of the export."""
    batches = windows.split(training.batch)
    optimizer = torch.optim.AdamW(network.parameters(), training.rate, (0.9, 0.95), fused=True)
    rising, steps = max(WARM_UP * len(batches), 1), len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / rising, (steps - step) / (steps - rising + 1))
    )
    network.train()
    for batch in (batch.to(DEVICE) for batch in batches):
        with torch.autocast(DEVICE, torch.bfloat16):
            loss = network(input_ids=batch, labels=batch, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()


@torch.inference_mode()
def _likelihoods(network, tokenizer, questions: Sequence[Question]) -> list[float]:
    likelihoods = []
    for start in range(0, len(questions), QUESTIONS_PER_BATCH):
        batch = questions[start : start + QUESTIONS_PER_BATCH]
        prompts = [tokenizer.encode(solved(SHOTS) + posed(each.text)) for each in batch]
        answers = [tokenizer.encode(f" {q.aliases[0]}", add_special_tokens=False) for q in batch]
        rows = [torch.tensor(p + a, device=DEVICE) for p, a in zip(prompts, answers, strict=True)]
        # Attention is causal, so padding on the right changes nothing before it.
        hidden = network.base_model(pad_sequence(rows, batch_first=True), use_cache=False)[0]
        for states, row, prompt in zip(hidden, rows, prompts, strict=True):
            logits = network.get_output_embeddings()(states[len(prompt) - 1 : len(row) - 1])
            likelihoods.append(-cross_entropy(logits.float(), row[len(prompt) :]).item())
    return likelihoods


def _correct(model: Path, questions: Sequence[Question]) -> list[bool]:
    """As `afcs eval qa` would find."""
    file, run = model / "questions.json", model / "run.jsonl"
    file.write_text(json.dumps([{"question": q.text, "answers": q.aliases} for q in questions]))
    asking = {"shots": SHOTS, "max_tokens": ANSWER_TOKENS}
    if errors := evaluate_qa(file, run=run, engine="local", model=str(model), **asking).errors:
        raise RuntimeError(f"{errors} questions got no answer.")
    answered = read_run(run)
    return [answered.grade(question, GREEDY, None) == "correct" for question in questions]
