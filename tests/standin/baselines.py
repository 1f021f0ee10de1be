"""The stand-in's replies to the prompts of the recipes that are there for comparison."""

import json
import re

from tests.standin import paper
from tests.standin.paper import after

NAME = re.compile(r"(?!(?:The|A|An|In|On|He|She|It|They|His|Her|Its)\b)[A-Z]\w+(?: [A-Z]\w+)*")


def statements(prompt):
    """Each sentence, row or item of the source, without the instruction that follows it."""
    source = prompt.partition("Article: ")[2].partition("\n")[2].rpartition("\n\n")[0]
    lines = [line for line in source.split("\n") if not line.startswith(("#", "Article", "Frag"))]
    found = (part for line in lines for part in re.split(r"(?<=\.) ", line))
    return [each.strip("|-. ").replace(" | ", ", ") for each in found if each.strip("|-. ")]


def retold(lead, preamble=""):
    """Words that differ by prompt, so that no two styles give the same text."""
    return lambda prompt: preamble + " ".join(f"{lead} {each}." for each in statements(prompt))


def asked(statement):
    *rest, last = statement.split()
    return f"{' '.join(rest)} what?", last


def dialogue(prompt):
    pairs = map(asked, statements(prompt)[:8])
    return "\n".join(f"- Question: {question} Answer: {answer}" for question, answer in pairs)


def listed(prompt):
    return "\n".join(f"{number}. {each}." for number, each in enumerate(statements(prompt), 1))


def entities(prompt):
    return "\n".join(f"- {name}" for each in statements(prompt) for name in NAME.findall(each))


def relations(prompt):
    names = after(prompt, "Entities: ").split("; ")
    told = (f"{each}." for each in statements(prompt) if any(name in each for name in names))
    return f"{' and '.join(names)}\n{' '.join(told)}"


def statement_questions(prompt):
    statement = after(prompt, "Statement: ")
    question, _ = asked(statement)
    forms = (question, f"Say, {question}")
    return "\n".join(f"{n}. Question: {q}\nAnswer: {statement}" for n, q in enumerate(forms, 1))


def chunk_passage(prompt):
    return json.dumps({"output_type": "rewrite", "text": retold("We know:")(f"{prompt}\n\n")})


def chunk_questions(prompt):
    pairs = map(asked, statements(prompt)[:2])
    return json.dumps([{"question": question, "answer": answer} for question, answer in pairs])


def any_facts(prompt):
    text = prompt.partition("\nText:\n")[2]
    is_table, is_list = re.search(r"(?m)^\| ", text), re.search(r"(?m)^- ", text)
    read = paper.items if is_list else paper.prose
    return paper.table(prompt) if is_table else read(prompt)


def triples(prompt):
    records = json.loads(any_facts(prompt))
    return json.dumps([{name: each[name] for name in ("subj", "pred", "val")} for each in records])


def one_question(prompt):
    *words, last = prompt.partition("choices: ")[2].rstrip(".").split() or ["?"]
    return f"Question: {' '.join(words)} what?\nAnswer: {last}"


REPLIES = {
    "Paraphrase a text for a small child": retold("Look,"),
    "Paraphrase a text in the clear": retold("Records show"),
    "Paraphrase a text for erudite": retold("Verily"),
    "Recast a text as a conversation": dialogue,
    "Write a varied paraphrase": retold("It is known that", "Here is the paraphrase:\n"),
    "Ask up to 8": dialogue,
    "Distil a text": retold("In short,", "Here is the distilled text:\n"),
    "Rewrite the knowledge": retold("Note that"),
    "List the key facts": listed,
    "Name every significant entity": entities,
    "Name the key entities": entities,
    "Summarise a document": retold("In sum,"),
    "Retell a document": relations,
    "Weave some fragments": retold("And then"),
    "Compare the entities": retold("By contrast"),
    "Break a passage": listed,
    "Pick out the informative": lambda prompt: listed(f"{prompt}\n\n"),
    "Turn a statement into one question": one_question,
    "Write up to 10 numbered": statement_questions,
    "Write one training sample from a piece": chunk_passage,
    "Ask one or two questions about a piece": chunk_questions,
    "Extract all the facts of a text": any_facts,
    "Extract the knowledge-graph triples": triples,
}
