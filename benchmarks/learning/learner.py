"""A small model that is trained further on some samples, and then tested."""

import ctypes
import platform
from collections.abc import Sequence
from itertools import chain

import torch
import transformers
from torch.nn.functional import cross_entropy

from afcs_store.evaluation.audit.source import packed
from benchmarks.learning import attention
from benchmarks.learning.batches import Tokens

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WARM_UP = 0.05
SCORED_AT_ONCE = 512
"""Tokens."""
ANSWERED_AT_ONCE = 48
LOGITS_AT_ONCE, WORDS_AT_ONCE = 16, 2048
"""The rows and the columns of the logits that are worked on together, to stay in the cache."""
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


class Learner:
    def __init__(self, model: str) -> None:
        _reuse_memory()
        transformers.logging.disable_progress_bar()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(model)
        self.network = transformers.AutoModelForCausalLM.from_pretrained(
            model, dtype=torch.float32, attn_implementation=attention.NAME
        ).to(DEVICE)
        self._head = self.network.get_output_embeddings()
        for table in self.network.get_input_embeddings(), self._head:
            table.requires_grad_(False).to(torch.bfloat16)
        self._end = self.tokenizer.eos_token_id

    def encode(self, text: str) -> Tokens:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def sample(self, text: str) -> Tokens:
        return [*self.encode(text), self._end]

    def train(self, steps: Sequence[Sequence[Tokens]], rate: float) -> None:
        """AdamW at a rate that falls linearly to nothing, with the embeddings frozen."""
        trained = [each for each in self.network.parameters() if each.requires_grad]
        optimizer = torch.optim.AdamW(trained, rate, (0.9, 0.95), fused=True)
        for done, samples in enumerate(steps):
            rising = (done + 1) / (WARM_UP * len(steps))
            optimizer.param_groups[0]["lr"] = rate * min(rising, 1 - done / len(steps))
            states, targets = self._states(samples)
            states.backward(self._gradient(states, targets))
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            optimizer.zero_grad()
        self.network.to(torch.bfloat16)

    @torch.inference_mode()
    def likelihoods(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[float]:
        """For each prompt and answer, the mean log-probability of the answer's tokens."""
        found = []
        for batch in packed(pairs, lambda run: sum(map(len, chain(*run))) <= SCORED_AT_ONCE):
            states, targets = self._states([prompt + answer for prompt, answer in batch])
            is_answer = [flag for p, a in batch for flag in [False] * len(p) + [True] * len(a)]
            logits = self._head(states[is_answer]).float()
            losses = cross_entropy(logits, targets[is_answer], reduction="none")
            found += [-each.mean().item() for each in losses.split([len(a) for _, a in batch])]
        return found

    @torch.inference_mode()
    def continuations(self, prompts: Sequence[Tokens], lengths: Sequence[int]) -> list[str]:
        """Continue each prompt greedily, by at most its length in tokens."""
        shortest_first = sorted(range(len(prompts)), key=lengths.__getitem__)
        found = {}
        for batch in packed(shortest_first, lambda run: len(run) <= ANSWERED_AT_ONCE):
            rows = [[self._end, *prompts[at]] for at in batch]
            width = max(map(len, rows))
            written = self.network.generate(
                _padded_left(rows, self._end),
                attention_mask=_padded_left([[1] * len(row) for row in rows], 0),
                max_new_tokens=lengths[batch[-1]],
                do_sample=False,
                pad_token_id=self._end,
            )
            for at, row in zip(batch, written[:, width:], strict=True):
                found[at] = self.tokenizer.decode(row[: lengths[at]], skip_special_tokens=True)
        return [found[at] for at in range(len(prompts))]

    def _states(self, samples: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
        """The state before each token, and that token. A sample begins after an end of text."""
        inputs = [token for sample in samples for token in (self._end, *sample[:-1])]
        positions = [at for sample in samples for at in range(len(sample))]
        with torch.autocast(DEVICE, torch.bfloat16):
            [states] = self.network.base_model(
                input_ids=torch.tensor([inputs], device=DEVICE),
                position_ids=torch.tensor([positions], device=DEVICE),
                run_masks=attention.run_masks([*map(len, samples)], DEVICE),
                use_cache=False,
            ).last_hidden_state
        return states.bfloat16(), torch.tensor([*chain(*samples)], device=DEVICE)

    @torch.no_grad()
    def _gradient(self, states: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """Of the mean cross-entropy. Autograd would keep several copies of all the logits."""
        tiles = self._head.weight.split(WORDS_AT_ONCE)
        logits = torch.cat([states @ tile.T for tile in tiles], 1)
        for rows, right in zip(*(x.split(LOGITS_AT_ONCE) for x in (logits, targets)), strict=True):
            errors = rows.float().softmax(-1)
            errors[range(len(right)), right] -= 1
            rows.copy_(errors)
        parts = zip(logits.split(WORDS_AT_ONCE, 1), tiles, strict=True)
        return sum((part.contiguous() @ tile).float() for part, tile in parts) / len(targets)


def _padded_left(rows: list[Tokens], filler: int) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([[filler] * (width - len(row)) + row for row in rows], device=DEVICE)


def _reuse_memory() -> None:
    """Keep freed memory. glibc would return each large tensor, and page faults double a step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
