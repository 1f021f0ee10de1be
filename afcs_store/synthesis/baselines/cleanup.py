"""Takes what is usable from a reply: without its preamble, its markup, its loops or a cut end."""

import re
from collections.abc import Iterator

from rapidfuzz.utils import default_process

from afcs_store.document.sentences import sentences
from afcs_store.synthesis.baselines.orders import Attempt, Draft
from afcs_store.synthesis.records import Format
from afcs_store.synthesis.session import Answer
from afcs_store.synthesis.terms import under_heading

SHORTEST_REPEAT = 20
"""In characters. A shorter sentence, such as "Answer: Yes.", can rightly come twice."""

_PREAMBLE = re.compile(
    r"\A(?:(?:sure|certainly|of course|okay)\b[,.!]\s*)?"
    r"(?:(?:here(?: is|['’]s| are)|below (?:is|are)|the following is)\b[^:\n]{0,150}:"
    r"|(?:\w+ ){0,3}(?:paraphrase|rewrite|version|text|passage|summary|article):)?\s*",
    re.IGNORECASE,
)
_EMPHASIS = re.compile(r"(\*{1,3})(?=[^\s*])(.+?)(?<=[^\s*])\1(?!\w)")
_LINK = re.compile(r"\[([^\[\]\n]+)\]\([^()\s]+\)")
_BULLET = re.compile(r"^[ \t]*(?:[-*•]|\d{1,3}[.)])[ \t]+", re.MULTILINE)
_TAG = r"(?<!\w)(?:{})(?: ?\d{{1,2}})?[ \t]*[:：]"
_QUESTION, _ANSWER = re.compile(_TAG.format("Question|Q")), re.compile(_TAG.format("Answer|A"))


def plain(reply: str) -> str:
    text = _PREAMBLE.sub("", _LINK.sub(r"\1", _EMPHASIS.sub(r"\2", reply)).strip())
    is_quoted = text[:1] == text[-1:] == '"' and text.count('"') == 2
    return text[1:-1] if is_quoted else text


def prose(answer: Answer, language: str) -> str:
    """The sentences that the model finished, each once, in their paragraphs."""
    lines = [line.strip() for line in plain(answer.text).split("\n") if not line.startswith("```")]
    split = [[text for _, text in sentences(line, language)] for line in lines]
    if answer.fault and split:
        split[-1].pop()
    seen: set[str] = set()

    def unseen(line: list[str]) -> Iterator[str]:
        for sentence in line:
            words = default_process(_BULLET.sub("", sentence))
            if len(words) < SHORTEST_REPEAT or words not in seen:
                yield sentence
            seen.add(words)

    text = "\n".join(" ".join(unseen(line)) for line in split)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def items(answer: Answer) -> list[str]:
    """The different entries of a list. With no bullets at all, each line is one."""
    lines = plain("\n".join(answer.lines)).split("\n")
    entries = [line for line in lines if _BULLET.match(line)] or lines
    return list(dict.fromkeys(filter(None, (_BULLET.sub("", line).strip() for line in entries))))


def pairs(answer: Answer) -> dict[str, str]:
    """Each question with its first answer. A missing `Question:` or `Answer:` is made good."""
    text = _BULLET.sub("", plain(answer.text))
    if not _QUESTION.search(text):
        text = re.sub(r"(?m)^(?=.*[?？])", "Question: ", text)
    found: dict[str, str] = {}
    for entry in _QUESTION.split(text)[1 : -1 if answer.fault else None]:
        tagged = _ANSWER.split(entry)
        question, *rest = tagged if tagged[1:] else re.split(r"(?<=[?？])", entry, maxsplit=1)
        reply = rest[0].strip().partition("\n\n")[0] if rest else ""
        is_only_options = not tagged[1:] and reply.startswith("A)")
        if question.strip() and reply and not is_only_options:
            found.setdefault(" ".join(question.split()), " ".join(reply.split()))
    return found


def drafted(format: Format, text: str, answer: Answer, attempt: Attempt) -> Draft:
    if not default_process(text):
        return unusable(format, answer)
    return Draft(format, under_heading(attempt.order.excerpt.title, text))


def unusable(format: Format, answer: Answer) -> Draft:
    return Draft(format, answer.text, answer.fault or "malformed reply")
