"""The stand-in's replies as the judge of an audit. It compares words, and knows the checks."""

import re

from afcs_store.evaluation.audit import checks

KNOWN_PAIRS = {(pair.fact, pair.text): pair.is_stated for call in checks.PAIRS for pair in call}


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def numbered(prompt, mark):
    """The texts after `1.` or `S1:`, with their indented lines."""
    found = re.findall(rf"^{mark} (.*(?:\n+    .*)*)", prompt, re.MULTILINE)
    return [text.replace("\n    ", "\n") for text in found]


def verdicts(replies):
    return "\n".join(f"{number} {reply}" for number, reply in enumerate(replies, 1))


def source_facts(prompt):
    """Each marked line is one fact."""
    return "\n".join(f"- {line}" for line in re.findall(r"^> \* (.*)", prompt, re.MULTILINE))


def coverage(prompt):
    """A sample states a fact if it has all of its words."""
    samples = numbered(prompt, r"S\d+:")

    def states(fact, sample):
        return KNOWN_PAIRS.get((fact, sample), words(fact) <= words(sample))

    return verdicts(
        next((f"S{n}" for n, sample in enumerate(samples, 1) if states(fact, sample)), "none")
        for fact in numbered(prompt, r"\d+\.")
    )


def grades(prompt):
    """An item is untrue if it has a number that the source lacks."""
    source = words(" ".join(re.findall(r"^> (.*)", prompt, re.MULTILINE)))

    def grade(item):
        is_true = checks.SAMPLES.get(item, not any(map(str.isdigit, words(item) - source)))
        return "good" if is_true else "untrue"

    return verdicts(map(grade, numbered(prompt, r"\d+\.")))


REPLIES = {
    "You list the facts of a part": source_facts,
    "You look for facts in training samples": coverage,
    "You grade training samples": grades,
    "You grade extracted facts": grades,
}
