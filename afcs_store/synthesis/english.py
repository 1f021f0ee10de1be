"""The English words that the checks know. Other languages are compared word for word."""

import re


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


MONTHS = _words(
    "january february march april may june july august september october november december"
)
DATE_WORDS = frozenset((*MONTHS, "bc", "bce", "ad", "ce", "centuri"))
LANGUAGES = dict(
    pair.split("=")
    for pair in _words("""
    ar=Arabic cs=Czech de=German es=Spanish fa=Persian fi=Finnish fr=French he=Hebrew hi=Hindi
    hu=Hungarian id=Indonesian it=Italian ja=Japanese ko=Korean nl=Dutch pl=Polish pt=Portuguese
    ru=Russian sv=Swedish th=Thai tr=Turkish uk=Ukrainian vi=Vietnamese zh=Chinese
    """)
)
PRONOUN = re.compile(r"\b(?:he|she|it|they|his|her|its|their|him|them)\b", re.IGNORECASE)
NEGATION = re.compile(
    r"\b(?:not(?! only)|no(?!\.)|never|neither|nor|none|cannot|without|unable)\b|n['’]t\b",
    re.IGNORECASE,
)

_FUNCTION_WORDS = frozenset(
    _words("""
    a an the this that these those he she it they his her its their him them we you i our your
    is are was were be been being am has have had having do does did will would shall should can
    could may might must of in on at to for from by with as into onto upon and or but so than then
    also too there here which who whom whose what when where why how while whereas both such s
    """)
)
_COUNTS = _words("""
    two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty
    """)
_SAME = {
    **{word: str(count) for count, word in enumerate(_COUNTS, start=2)},
    **{month[:3]: month for month in MONTHS if month[:3] not in ("mar", "may")},
    **{month: month for month in MONTHS},
    "sept": "september",
    "percent": "%",
}
_OPENERS = frozenset(
    _words("""
    about after afterward afterwards again against all along although among another any around back
    because before besides between beyond born despite each earlier even ever every few first
    furthermore hence however if instead just known last later like many meanwhile more moreover
    most much nevertheless next no not now nowadays often once one only other others out over
    overall people perhaps plus second several since some sometimes soon still thereafter therefore
    though through throughout thus today together under unlike until up whether within without yet
    """)
)
_PREPOSITIONS = (
    "of|in|on|at|to|for|from|by|with|as|into|after|before|during|since|until|between|among|under"
    "|over|about|near|against|through"
)
PREPOSITION = re.compile(rf" (?:{_PREPOSITIONS}) ")
_OPENING = re.compile(
    rf"((?:{_PREPOSITIONS}|according|although|however|if|when|while|today|soon|later|[a-z]{{4,}}ly)"
    r"\b(?:[^,]|,(?= ?\d))*), (.+)",
    re.IGNORECASE,
)
_VERB = re.compile(
    r" (?:(?:is|are|was|were|has|have|had|do|does|did|will|would|can|cannot|could|may|might|must"
    r"|should|also|never|often|still|then|later|won|led|made|became|began|wrote|took|gave|got|held"
    r"|left|lost|met|ran|said|saw|sold|sent|spent|went|came|built|grew|fell|found|kept|paid|rose"
    r"|stood|taught|told|beat|bought|brought|chose|drew|sang|spoke|[a-z]{2,}ed|[a-z]{4,}ly)\b(?!-)"
    r"|[a-z]{2,}[^\Wsu]s(?= (?:an?|the|its|his|her|their|\d|[A-Z]))"
    r")"
)
_VERB_AFTER_NAME = re.compile(r"(?:[A-Z]\S* )*[A-Z][^\s']*(?= [a-z]+s )")
_REFERENCE = re.compile(
    rf"{PRONOUN.pattern}|\b(?:this|these|those|such|there|latter|former)\b", re.IGNORECASE
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")


def stem(word: str) -> str | None:
    """A lower-case word without its ending, or `None` for a function word."""
    word = word.removesuffix("'s")
    if word in _FUNCTION_WORDS:
        return None
    if word in _SAME:
        return _SAME[word]
    bare = _ENDING.sub("", word)
    return bare[:-1] + "i" if len(bare) > 3 and bare.endswith("y") else bare


def can_open(word: str) -> bool:
    """Whether the word is one that commonly opens a sentence, rather than a name."""
    return word.lower() in _OPENERS or (len(word) > 5 and word.endswith(("ly", "ing", "ed")))


def refers_back(sentence: str) -> bool:
    """Whether the sentence's opening words need an earlier one to be understood."""
    return bool(
        _REFERENCE.search(" ".join(sentence.split()[:9]))
        or re.match(r"The [a-z]+ (?!of )", sentence)
    )


def split_opening(sentence: str) -> tuple[str, str]:
    """ "In 1911, it opened" as "in 1911" and "it opened". The first is empty if there is none."""
    found = _OPENING.fullmatch(sentence)
    return (found[1][0].lower() + found[1][1:], found[2]) if found else ("", sentence)


def before_verb(clause: str) -> str | None:
    """The words before the first that looks like a verb."""
    if verb := _VERB.search(clause):
        early = _VERB_AFTER_NAME.match(clause[: verb.start()])
        return early[0] if early else clause[: verb.start()]
    name = _VERB_AFTER_NAME.match(clause)
    return name[0] if name else None


def until_function_word(text: str) -> str:
    """The text up to its first function word or preposition."""
    for word in re.finditer(r" (\w+)", text):
        if word[1] in _FUNCTION_WORDS or PREPOSITION.match(f"{word[0]} "):
            return text[: word.start()]
    return text
