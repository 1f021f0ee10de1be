"""Checks a judge on cases whose answers are known. They are invented and model-labelled."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from afcs_store.evaluation.audit.judge import NO_SAMPLE, Judge
from afcs_store.evaluation.rates import Agreement

TRUSTED_ACCURACY = 0.8


class Pair(NamedTuple):
    fact: str
    text: str
    is_stated: bool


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
    [Pair(fact, texts[at % 2], at % 2 == 0) for at, (fact, *texts) in enumerate(_TRIPLES, start)]
    for start in (0, 1)
]
"""Two calls, each with every fact and one of its texts."""

SOURCE = """# Ambry Tunnel

The Ambry Tunnel is a road tunnel under the Harn Ridge. Hedda Lorne designed it.
Work probably began in 1929, and the tunnel opened on 4 June 1934.

## Traffic
| Year | Cars | Lorries |
| 1950 | 8,100 | 2,400 |
| 1960 | 19,700 | 3,900 |"""
SAMPLES = {
    "The Ambry Tunnel was designed by Hedda Lorne.": True,
    "In 1950, 3,900 lorries used the Ambry Tunnel.": False,
    "For 1960, the Cars is 19,700.": False,
    "Question: When did the Ambry Tunnel open?\nAnswer: 4 June 1934": True,
    "It opened five years after that.": False,
    "In 1960, 19,700 cars went through the Ambry Tunnel.": True,
    "Work on the Ambry Tunnel is thought to have begun in 1929.": True,
    "Question: How many cars used the Ambry Tunnel?\nAnswer: 8,100": False,
    "The Ambry Tunnel carries a railway under the Harn Ridge.": False,
    "The road tunnel under the Harn Ridge that Hedda Lorne designed is the Ambry Tunnel.": True,
}
"""Samples of `SOURCE`, each with whether it is true and makes sense alone."""


def is_trusted(check: Agreement) -> bool:
    accuracy = check.balanced_accuracy
    return accuracy is not None and accuracy.share >= TRUSTED_ACCURACY


async def of_coverage(judge: Judge, calls: Sequence[Sequence[Pair]] = PAIRS) -> Agreement:
    """How often the judge finds a fact just where it is stated. No answer is a wrong one."""

    async def ask(pairs: Sequence[Pair]) -> list[tuple[bool, bool]]:
        found = await judge.find([pair.fact for pair in pairs], sorted(p.text for p in pairs))
        return [
            (pair.is_stated, not pair.is_stated if at is None else at != NO_SAMPLE)
            for pair, at in zip(pairs, found, strict=True)
        ]

    return Agreement.of(each for call in await asyncio.gather(*map(ask, calls)) for each in call)


async def of_grading(judge: Judge) -> Agreement:
    """How often the judge passes just the sound samples. No answer is a wrong one."""
    grades = await judge.grade("samples", SOURCE, list(SAMPLES))
    return Agreement.of(
        (is_sound, not is_sound if grade is None else grade in ("good", "stiff"))
        for is_sound, grade in zip(SAMPLES.values(), grades, strict=True)
    )
