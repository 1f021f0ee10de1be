"""The pairs that a judge is checked on. They are invented and model-labelled."""

from afcs_store.evaluation.judge import Case

# A fact, a text that states it, and one that misses it in one of the ways that the judge is told.
_TRIPLES = (
    (
        "Hedda Lorne was born on 9 March 1871.",
        "Born on March 9, 1871, Hedda Lorne grew up by the sea.",
        "Hedda Lorne was born in 1871 and grew up by the sea.",
    ),
    (
        "The Ambry Tunnel opened in 1934.",
        "Question: In what year did the Ambry Tunnel open?\nAnswer: 1934",
        "The Ambry Tunnel opened in the 1930s.",
    ),
    (
        "Port Sellin has 48,212 inhabitants.",
        "A total of 48,212 people live in Port Sellin.",
        "About 48,000 people live in Port Sellin.",
    ),
    (
        "Jorun Teague directed The Salt Year.",
        "The Salt Year, a film by director Jorun Teague, stars Emil Rask.",
        "The Salt Year, a film by director Emil Rask, stars Jorun Teague.",
    ),
    (
        "Calder Rovers scored 61 goals in 1998.",
        "In 1998 Wick Town scored 44 goals, while Calder Rovers scored 61.",
        "In 1998 Wick Town scored 61 goals, while Calder Rovers scored 44.",
    ),
    (
        "The Ferrow Prize of 2004 went to Anik Dasso.",
        "Anik Dasso won the 2004 Ferrow Prize.",
        "Ferrow Prize. 2003, 2004, 2005. Lio Brandt, Mara Oakes, Anik Dasso.",
    ),
    (
        "Pavel Orsk played the oboe.",
        "The oboe was Pavel Orsk's instrument.",
        "Pavel Orsk played a wind instrument.",
    ),
    (
        "Lake Ivrin is 212 metres deep.",
        "Lake Ivrin reaches a depth of 212 metres.",
        "Lake Ivrin is deep, and popular with divers.",
    ),
    (
        "Tilde Marsh died in 1950.",
        "Tilde Marsh, who was born in 1880, died in 1950.",
        "Tilde Marsh, who was born in 1880, lived for 70 years.",
    ),
    (
        "The Orrin Codex was probably written in Velm.",
        "Velm is where the Orrin Codex was most likely written.",
        "The Orrin Codex is kept in Velm.",
    ),
    (
        "Dr Sabe Kollin claimed that the Harn meteorite was a fake.",
        "According to Dr Sabe Kollin, the Harn meteorite was a fake.",
        "Dr Sabe Kollin denied that the Harn meteorite was a fake.",
    ),
    (
        "The grey marsh wren does not migrate.",
        "Unlike its relatives, the grey marsh wren never migrates.",
        "Like its relatives, the grey marsh wren migrates.",
    ),
)

PAIRS = [
    (Case(text, statement), label)
    for statement, stating, missing in _TRIPLES
    for text, label in ((stating, True), (missing, False))
]
