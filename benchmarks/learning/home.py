"""The folder in which each step leaves its files for the next."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import click
import msgspec

from afcs_store.hashing import digest
from benchmarks.learning import questions
from benchmarks.learning.corpora import Corpus
from benchmarks.learning.documents import CONTROL, Data
from benchmarks.learning.questions import Question
from benchmarks.learning.runs import Material, Run, Training, fingerprint

NO_CORPUS = "none"
"""The name for training on the primer alone."""

Shape = TypeVar("Shape")


@dataclass(frozen=True)
class Home:
    folder: Path
    data: Data

    def save_questions(self, by_set: dict[str, list[Question]]) -> None:
        _save(self.folder / "questions.json", by_set)

    def save_corpus(self, set_name: str, name: str, corpus: Corpus) -> None:
        _save(self.folder / set_name / f"{name}.json", corpus)

    def save_run(self, set_name: str, run: Run) -> None:
        training = run.training
        name = f"{run.corpus}-{training.tokens}-{digest(training, run.material).hex()[:8]}.json"
        _save(self.folder / set_name / "runs" / name, run)

    def material(self, set_name: str, name: str) -> Material:
        written = _load(self.folder / "questions.json", dict[str, list[Question]], "questions")
        asked = [
            question
            for each in (set_name, CONTROL)
            for question in (*questions.published(self.data.documents(each)), *written[each])
        ]
        primer = [f"{q.prompt} {q.answer}" for q in questions.of_films(self.data.other_films)]
        return Material(self._texts(set_name, name), primer, asked, self.data.ordinary_text)

    def runs(self, set_name: str, name: str) -> dict[Training, Run]:
        """The finished runs on a corpus and the questions as they are now."""
        current = fingerprint(self.material(set_name, name))
        files = (self.folder / set_name / "runs").glob("*.json")
        found = (_load(file, Run, "train") for file in files)
        return {run.training: run for run in found if run.material == current}

    def _texts(self, set_name: str, name: str) -> list[str]:
        if name == NO_CORPUS:
            return []
        file = self.folder / set_name / f"{name}.json"
        if samples := _load(file, Corpus, "corpus").samples:
            return [sample.text for sample in samples]
        raise click.ClickException(f"{file} has no samples. Run `corpus` again.")


def _save(file: Path, value: object) -> None:
    """Write JSON whole or not at all, so that a step that is killed can be run again."""
    file.parent.mkdir(parents=True, exist_ok=True)
    part = file.with_suffix(".part")
    part.write_bytes(msgspec.json.format(msgspec.json.encode(value)))
    part.replace(file)


def _load(file: Path, shape: type[Shape], step: str) -> Shape:
    try:
        return msgspec.json.decode(file.read_bytes(), type=shape)
    except (OSError, msgspec.DecodeError) as error:
        raise click.ClickException(f"Cannot read {file}: {error}. `{step}` makes it.") from None
