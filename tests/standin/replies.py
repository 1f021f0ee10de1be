"""The stand-in model's replies: for each prompt, a well-formed one made by rule."""

from tests.standin import afcs, audit, baselines, paper

REPLIES = {
    **afcs.REPLIES,
    **audit.REPLIES,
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
