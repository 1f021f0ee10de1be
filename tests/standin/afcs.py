"""The stand-in's replies to the prompts of the `afcs` recipe."""

import re

PRONOUN = re.compile(r"(?:He|She|It|They)\b")
NAME = re.compile(r"(?!(?:The|A|An|In|On|He|She|It|They|His|Her|Its)\b)[A-Z]\w+(?: [A-Z]\w+)*")
VALUE = re.compile(
    r"\d{1,2} [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d{1,2}, \d{4}|\d[\d,.]*\d|\d|[A-Z]\w+(?: [A-Z]\w+)*"
)
LINE = re.compile(r"^(\d+|>|Before:) (.*)", re.MULTILINE)
PREDICATE_WORDS = 8
OWN_WORDS = "has the as with and lists item it is so that what who q a value too"
"""Those that the stand-in adds, which its verifier therefore passes."""


def field(prompt, name):
    found = re.search(rf"^{name}: ?(.*)", prompt, re.MULTILINE)
    return found[1] if found else None


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def unmarked(text):
    return re.sub(r"[\[\]{}|]", " ", text)


def lines_with_subjects(prompt):
    """Each line of the source with its number, and with a name in place of an opening pronoun."""
    earlier = field(prompt, "Article") or "It"
    for number, text in LINE.findall(prompt):
        if pronoun := PRONOUN.match(text):
            text = earlier + text[pronoun.end() :]
        elif name := NAME.match(text.removeprefix("The ")):
            earlier = name[0]
        yield number, text


def of_sentence(sentence):
    """The sentence's subject with each name and number in it, and with its last words."""
    sentence = unmarked(sentence).rstrip(".")
    if sentence.endswith("。"):  # no spaces to cut it at
        yield f"[{sentence[:2]}]{sentence[2:-3]}{{{sentence[-3:-1]}}}。"
        return
    opening = re.match(rf"(?:(?:The|A|An|In|On) )?(?:{NAME.pattern}|\S{{1,20}}\b|..)", sentence)
    subject, rest = (opening[0], sentence[opening.end() :]) if opening else ("", "")
    spans = [match.span() for match in VALUE.finditer(rest) if rest[: match.start()].strip()]
    tail = re.search(r"\S+(?: \S+)?$" if rest.count(" ") > 2 else r"[^ ]{1,12}$", rest)
    if tail and (not spans or spans[-1][1] < tail.start()):
        spans.append(tail.span())
    for start, end in spans:
        if predicate := " ".join(rest[:start].split()[-PREDICATE_WORDS:]):
            yield f"[{subject}] {predicate} {{{rest[start:end]}}}."


def of_row(title, row):
    """Each cell, with the first as the row's key."""
    cells = [cell.partition(": ") for cell in row.strip("| ").split(" | ")]
    cells = [(name.lower(), value) if value else ("value", name) for name, _, value in cells]
    key = f" with {unmarked(cells[0][1])}" if len(cells) > 1 else ""
    for name, value in cells[1:] or cells:
        yield f"[{title}]{key} has the {unmarked(name)} {{{unmarked(value)}}}."


def extract(prompt):
    title, reply = unmarked(field(prompt, "Article") or "It"), []
    is_row = field(prompt, "(?:Table|Infobox)") is not None
    is_item = field(prompt, "List") is not None
    lines = LINE.findall(prompt) if is_row or is_item else lines_with_subjects(prompt)
    for number, text in lines:
        if is_item:
            facts = [f"[{title}] lists {{{unmarked(text).rstrip('.')}}}."]
        else:
            facts = list(of_row(title, text) if is_row else of_sentence(text))
        if "\nStill without a fact" in prompt or "\nFound untrue" in prompt:
            missed = (field(prompt, f"In line {number}") or "").split("; ") if is_row else []
            facts = [fact for fact in facts if any(f"{{{value}}}" in fact for value in missed)]
        reply += [f"{number} {fact}" for fact in facts or ["-"] if number.isdigit()]
    return "\n".join(reply)


def plan(prompt):
    title = unmarked(field(prompt, "Article") or "It").replace("@", "")
    key, *others = re.findall(r"^([A-Z]{1,2}) = (.*?), as in", prompt, re.MULTILINE)
    if not others:
        return f"{key[0]}: [{title}] lists {{@A}}."
    names = ((letter, " ".join(re.findall(r"\w+", name.lower()))) for letter, name in others)
    return "\n".join(f"{at}: [{title}] with @A has the {name} {{@{at}}}." for at, name in names)


def verify(prompt):
    """A claim's words must all be in one line of the source, or in the headings above it."""
    source, _, asked = prompt.rpartition("\n\nClaim")
    headings = words(LINE.sub("", source)) | words(OWN_WORDS)
    lines = [words(text) for _, text in lines_with_subjects(source)] or [set()]

    def verdict(claim):
        said = [words(part) - headings for part in claim.split(" And so ")]
        missing = set().union(*(min((each - line for line in known), key=len) for each in said))
        return "no" if any(map(str.isdigit, missing)) else "unknown" if missing else "yes"

    known = lines + [words(text) for _, text in LINE.findall(source)]
    if asked.startswith(": "):
        return verdict(asked[2:])
    return "\n".join(f"{number} {verdict(claim)}" for number, claim in LINE.findall(asked))


def wordings(prompt):
    def line(fact):
        fact = fact.partition(" (as in: ")[0].rstrip(".。")
        plain = re.sub(r"[\[\]{}]", "", fact)
        question = re.sub(r"[\[\]]", "", re.sub(r"{.*}", "what", fact))
        reverse = re.sub(r"[{}]", "", re.sub(r"\[.*?\]", "Who", fact, count=1))
        has_name = re.search(r"{[A-Z]", fact)
        questions = (f"{opening}{question}?" for opening in ("", "So ", "And "))
        optional = (f"{reverse}?", "-") if has_name else ("-", "-")
        if re.search(r"{\d", fact):
            optional = ("-", f"And so {question}?")
        return " | ".join((*questions, *optional, f"It is so that {plain}.", f"So {plain}."))

    ending = " too" if "\nWord them differently from: " in prompt else ""
    lines = (f"{number} {line(fact)}" for number, fact in LINE.findall(prompt))
    count = max(map(len, re.findall("(?: too)+", prompt)), default=0) // 4 + 1
    return re.sub(r"(?m)(?=\. \||\.$|\?)", ending * count, "\n".join(lines))


def passage(prompt):
    return " And so ".join(re.findall(r"^- (.*)", prompt, re.MULTILINE))


def row(prompt):
    told = [each.rstrip(".。") for each in re.findall(r"^- (.*)", prompt, re.MULTILINE)]
    ending = " too" * (max(map(len, re.findall("(?: too)+", prompt)), default=0) // 4 + 1)
    lines = (", and ".join(told), ", and ".join(reversed(told)), ", so ".join(told))
    return "\n".join(f"{number} {line}{ending}." for number, line in enumerate(lines, 1))


REPLIES = {
    "You write down every fact": extract,
    "You write sentence patterns": plan,
    "You check claims against a source": verify,
    "Each numbered fact has its": wordings,
    "You turn facts into one fluent": passage,
    "The patterns below each state": row,
}
