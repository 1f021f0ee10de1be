"""The stand-in model's replies: for each prompt, a well-formed one made by rule."""

import re

from tests.standin import baselines, paper

PRONOUN = re.compile(r"(?:He|She|It|They)\b")
NAME = re.compile(r"(?!(?:The|A|An|In|On|He|She|It|They|His|Her|Its)\b)[A-Z]\w+(?: [A-Z]\w+)*")
VALUE = re.compile(
    r"\d{1,2} [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d{1,2}, \d{4}|\d[\d,.]*\d|\d|[A-Z]\w+(?: [A-Z]\w+)*"
)
PREDICATE_WORDS = 8


def field(prompt, name):
    found = re.search(rf"^{name}: (.*)", prompt, re.MULTILINE)
    return found[1] if found else ""


def bullets(prompt):
    return re.findall(r"^- (.*)", prompt, re.MULTILINE)


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def triples(sentence, earlier):
    """A sentence's subject with each name and number in it, and with its last words.

    A pronoun stands for `earlier`.
    """
    sentence = sentence.replace("|", " ").rstrip(".")
    if opening := PRONOUN.match(sentence):
        subject = earlier
    else:
        opening = re.match(rf"(?:(?:The|A|An|In|On) )?(?:{NAME.pattern}|\S{{1,20}}\b|..)", sentence)
        subject = opening[0] if opening else ""
    rest = sentence[len(opening[0]) :] if opening else ""
    spans = [match.span() for match in VALUE.finditer(rest) if rest[: match.start()].strip()]
    tail = re.search(r"\S+(?: \S+)?$" if rest.count(" ") > 2 else r"[^ ]{1,12}$", rest)
    if tail and (not spans or spans[-1][1] < tail.start()):
        spans.append(tail.span())
    for start, end in spans:
        if predicate := " ".join(rest[:start].split()[-PREDICATE_WORDS:]):
            yield subject, predicate, rest[start:end]


def extract(prompt):
    if field(prompt, "Split this sentence").endswith("。"):  # no spaces to cut it at
        return "- " + field(prompt, "Split this sentence")
    before = NAME.match(field(prompt, "Before"))
    earlier = before[0] if before else field(prompt, "Topic").split(", ")[0]
    lines = [
        "- {} {} {}.".format(*each)
        for each in triples(field(prompt, "Split this sentence"), earlier)
    ]
    return "\n".join(lines) or "none"


def extract_missed(prompt):
    values = VALUE.findall(field(prompt, "Complete this part only"))[-1:]
    title = field(prompt, "Topic").split(", ")[0]
    return "\n".join(f"- {title} is with {value}." for value in values) or "none"


def plan(prompt):
    lines = [line.split(": ", 1) for line in prompt.splitlines() if ": " in line]
    *anchors, (label, value) = [line for line in lines[1:] if line[0] != "Lead-in"]
    row = "".join(f" with {text}" for _, text in anchors)
    return f"For {field(prompt, 'Topic').split(', ')[0]}{row}, the {label.lower()} is {value}."


def verify(prompt):
    claim, source = words(field(prompt, "Claim")), words(field(prompt, "Source"))
    missing = claim - source - words("for with the is in item involves")
    return "no" if any(map(str.isdigit, missing)) else "unknown" if missing else "yes"


def passage(prompt):
    """Each fact after a few words that differ by format, so that it is no copy of anything."""
    lead = "And so it is that" if "\nOpening: " in prompt else "It is so that"
    facts = (re.sub(r":( |$)| – ", ", ", fact).rstrip(".。") for fact in bullets(prompt))
    return " ".join(f"{lead} {fact}." for fact in facts)


def rows(prompt):
    return " ".join(f"So it is that {row.replace(': ', ' ')}" for row in bullets(prompt))


def question(prompt):
    return field(prompt, "Fact").rstrip(".。").replace("___", "what") + "?"


REPLIES = {
    "You split a sentence": extract,
    "A first reading": extract_missed,
    "You turn one entry": plan,
    "Does the source support": verify,
    "You join facts": passage,
    "You put table rows": rows,
    "You mend the grammar": rows,
    "You say a text again": passage,
    "You continue a paragraph": passage,
    "You turn a fact with": question,
    **paper.REPLIES,
    **baselines.REPLIES,
}
"""By the opening words of the prompt."""


def rule_for(messages):
    return next(
        (rule for key, rule in REPLIES.items() if messages[0]["content"].startswith(key)), None
    )


def reply_to(messages):
    rule = rule_for(messages)
    return rule(messages[-1]["content"]) if rule else "Hello."
