"""A run's file: its protocol on the first line, then each answer and grade as it arrived."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from afcs_store.errors import UsageError
from afcs_store.evaluation.qa.answering import Protocol
from afcs_store.evaluation.qa.grading import Grade, by_alias
from afcs_store.sources.questions import Question


class Answered(Struct, frozen=True, tag="answer"):
    key: str
    draw: int
    question: str
    answer: str


class Judged(Struct, frozen=True, tag="grade"):
    """The grade of an answer's text, since sampling gives the same answer many times."""

    key: str
    answer: str
    judge: str
    grade: Grade


@dataclass
class Run:
    """The answers and grades so far. A failed request leaves none, so resuming repeats it."""

    protocol: Protocol
    answers: dict[tuple[str, int], str] = field(default_factory=dict)
    grades: dict[tuple[str, str, str], Grade] = field(default_factory=dict)
    file: BinaryIO | None = None

    def add(self, line: Answered | Judged) -> None:
        if isinstance(line, Answered):
            self.answers[line.key, line.draw] = line.answer
        else:
            self.grades[line.key, line.answer, line.judge] = line.grade
        if self.file:
            self.file.write(msgspec.json.encode(line) + b"\n")

    def grade(self, question: Question, draw: int, judge: str | None) -> Grade | None:
        """`None` where the answer or its grade is missing."""
        if (answer := self.answers.get((question.key, draw))) is None:
            return None
        if judge:
            return self.grades.get((question.key, answer, judge))
        return by_alias(question, answer)


def read_run(path: Path) -> Run:
    try:
        first, *rest = _whole_lines(path).splitlines() or [b""]
        run = Run(msgspec.json.decode(first, type=Protocol))
        for line in msgspec.json.Decoder(Answered | Judged).decode_lines(b"\n".join(rest)):
            run.add(line)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not a run of `afcs eval qa`: {error}. Name another.") from None
    return run


@contextmanager
def open_run(path: Path | None, protocol: Protocol) -> Iterator[Run]:
    """Resume the run in a file, or begin one. With no path, nothing is kept."""
    if path is None:
        yield Run(protocol)
        return
    with _appending(path) as file:
        run = read_run(path) if file.tell() else Run(protocol)
        if run.answers:
            _check_same(path, run.protocol, protocol)
            file.truncate(len(_whole_lines(path)))
        else:  # a start that failed, as on a misspelt model, binds the file to nothing
            run = Run(protocol)
            file.truncate(0)
            file.write(msgspec.json.encode(protocol) + b"\n")
        run.file = file
        yield run


def _check_same(path: Path, begun: Protocol, wanted: Protocol) -> None:
    for name, value in asdict(begun).items():
        if value != getattr(wanted, name):
            raise UsageError(
                f"{path} was begun with {name}={value}, and this has {name}="
                f"{getattr(wanted, name)}. Give the same options, or name another file."
            )


@contextmanager
def _appending(path: Path) -> Iterator[BinaryIO]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab", buffering=0)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Name another file.") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"Another run is writing {path}. Wait, or name another.") from None
        yield file


def _whole_lines(path: Path) -> bytes:
    """The file up to its last line break, since a killed run can end in half a line."""
    data = path.read_bytes()
    return data[: data.rfind(b"\n") + 1]
