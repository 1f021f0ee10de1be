import pytest

from tests.standin.replies import rule_for


@pytest.fixture
def script(model):
    """Give prompts fixed replies, by the stand-in's rule: a text, a list of them or a function."""

    def script(replies):
        turns = {rule: iter(each) for rule, each in replies.items() if isinstance(each, list)}

        def tamper(body, usual):
            rule = rule_for(body["messages"])
            reply = next(turns[rule], usual) if rule in turns else replies.get(rule, usual)
            return reply(body["messages"][-1]["content"]) if callable(reply) else reply

        model.tamper = tamper

    return script


@pytest.fixture
def verdicts():
    """A verifier that says yes to all but the claims that hold one of the given texts."""

    def verdicts(refused=()):
        def reply(prompt):
            claims = prompt.rpartition("\n\nClaim")[2].removeprefix("s:\n").splitlines()
            words = [next((refused[t] for t in refused if t in each), "yes") for each in claims]
            numbered = (f"{number} {word}" for number, word in enumerate(words, 1))
            return "\n".join(numbered) if words[1:] else words[0]

        return reply

    return verdicts
