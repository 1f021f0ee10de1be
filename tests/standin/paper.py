"""The stand-in's replies to the prompts of `afcs-paper`."""

import json
import re

FACT = re.compile(r"^fact_id (\d+) \(\w+\): subj: (.*); pred: (.*); val: (.*); local_", re.M)
VALUE = re.compile(r"(?<= )(?:\d[\d,.]*\d|\d|[A-Z]\w+(?: [A-Z]\w+)*)")
FORMATS = (
    ("summary", "input_text", "summary"),
    ("rewrite", "original", "rewritten"),
    ("continuation", "prefix", "continuation"),
)


def after(prompt, label):
    return prompt.partition(label)[2].partition("\n")[0]


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def records(prompt, found):
    title = after(prompt, "Article: ").split(", ")[0] or "It"
    text = prompt.partition("\nText:\n")[2]
    return json.dumps(
        [{"subj": title, "pred": p, "val": v, "source_span": s} for p, v, s in found(text)]
    )


def prose(prompt):
    """Each name and number, with the words before it."""

    def found(text):
        for sentence in re.split(r"(?<=[.!?]) ", text):
            for value in VALUE.finditer(sentence):
                before = sentence[: value.start()].split()
                if predicate := " ".join(before[1:][-4:]):
                    yield predicate, value[0], f"{predicate} {value[0]}"

    return records(prompt, found)


def table(prompt):
    """Each cell, after the first of its row."""

    def found(text):
        for row in re.findall(r"^\| .*", text, re.MULTILINE):
            key, *cells = row[2:-2].split(" | ")
            yield from ((f"has for {key}", cell, row) for cell in cells if cell)

    return records(prompt, found)


def items(prompt):
    return records(
        prompt, lambda text: (("lists", item, item) for item in re.findall(r"(?m)^- (.*)", text))
    )


def verify(prompt):
    context, value = prompt.partition("\nsubj: ")[0], after(prompt, "\nval: ")
    if words(value) <= words(context):
        return json.dumps({"verdict": "SUPPORTED", "normalized_value": value})
    return json.dumps({"verdict": "UNSUPPORTED", "reason": "The context lacks the value."})


def questions(prompt):
    return json.dumps(
        [
            {"fact_id": int(id), "question": f"{subject} {predicate} what?", "answer": value}
            for id, subject, predicate, value in FACT.findall(prompt)
        ]
    )


def passages(prompt):
    samples = []
    for id, subject, predicate, value in FACT.findall(prompt):
        format, span, output = FORMATS[int(id) % len(FORMATS)]
        texts = {span: f"As to {value},", output: f"it is so that {subject} {predicate} {value}."}
        samples.append({"fact_id": int(id), "output_type": format, **texts})
    return json.dumps(samples)


REPLIES = {
    "Extract the atomic facts": prose,
    "Extract every numeric fact": prose,
    "Extract the facts of a table": table,
    "Extract the facts of a list": items,
    "Check one extracted record": verify,
    "Write one or two questions": questions,
    "Write exactly one training sample": passages,
}
