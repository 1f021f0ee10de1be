"""Time an engine on a fixed mix of requests: `python -m benchmarks.engines ENGINE`."""

import asyncio
import json
import random
import time

import click

from afcs_store.settings import Settings, load_settings
from afcs_store.synthesis.model import Message, Reply, Request
from afcs_store.workers.engines import choose_engine, open_model, open_nli

PLACES = ["Alder Bay", "Brenmoor", "Castlewick", "Dunmarsh", "Eastfold", "Fenhaven", "Greyford"]
WORKS = ["bridge", "library", "railway station", "lighthouse", "market hall", "observatory"]
PEOPLE = ["Ada Voss", "Ivo Marek", "Lena Okafor", "Tomas Rydell", "Mira Castell"]
# The instruction, the number of worked examples, the limit on the reply and the temperature.
PROMPTS = [
    ("List every fact in the text, one short sentence a line.", 4, 96, 0.0),
    ("Rewrite the text so that it keeps every fact.", 3, 64, 0.7),
    ("Repeat the first fact of the text.", 2, 1, 0.0),
]


def passage(chance: random.Random) -> tuple[str, list[str]]:
    """An invented sentence and its facts."""
    work = f"The {chance.choice(WORKS)} of {chance.choice(PLACES)}"
    facts = [
        f"was designed by {chance.choice(PEOPLE)}",
        f"opened in {chance.randrange(1800, 1990)}",
        f"cost {chance.randrange(2, 900)},000 pounds",
        f"had {chance.randrange(100, 9000)} visitors in its first week",
    ]
    return f"{work} {', '.join(facts[:-1])} and {facts[-1]}.", [f"{work} {f}." for f in facts]


def requests(count: int) -> list[Request]:
    chance = random.Random(0)
    made = []
    for index in range(count):
        instruction, examples, max_tokens, temperature = PROMPTS[index % len(PROMPTS)]
        messages = [Message("system", instruction)]
        for example in range(examples):
            text, facts = passage(random.Random(example))
            messages += [Message("user", text), Message("assistant", "\n".join(facts))]
        messages.append(Message("user", f"{passage(chance)[0]} {passage(chance)[0]}"))
        made.append(
            Request(
                messages=tuple(messages),
                max_tokens=max_tokens,
                temperature=temperature,
                top_p=0.9 if temperature else 1.0,
                seed=index,
                probabilities=max_tokens == 1,
            )
        )
    return made


async def time_chat(settings: Settings, count: int) -> dict[str, float]:
    async with open_model(await choose_engine(settings), settings) as model:
        slots = asyncio.Semaphore(model.concurrency)

        async def complete(request: Request) -> Reply:
            async with slots:
                return await model.complete(request)

        await complete(Request(messages=(Message("user", "Warm up."),), max_tokens=4))
        work = requests(count)
        start, cpu_start = time.perf_counter(), time.process_time()
        replies = await asyncio.gather(*map(complete, work))
        return {
            "seconds": round(time.perf_counter() - start, 2),
            "own_cpu_seconds": round(time.process_time() - cpu_start, 2),
            "prompt_tokens": sum(reply.prompt_tokens for reply in replies),
            "output_tokens": sum(reply.output_tokens for reply in replies),
        }


async def time_nli(settings: Settings, count: int) -> dict[str, float]:
    chance = random.Random(0)
    pairs = []
    for _ in range(count):
        passages = [passage(chance) for _ in range(chance.randint(1, 3))]
        pairs.append((" ".join(text for text, _ in passages), chance.choice(passages[-1][1])))
    async with open_nli(settings) as model:
        await model.entail("Warm up.", "Warm up.")
        start = time.perf_counter()
        scores = await asyncio.gather(*(model.entail(*pair) for pair in pairs))
        seconds = time.perf_counter() - start
    return {"seconds": round(seconds, 2), "tokens": sum(score.tokens for score in scores)}


@click.command()
@click.argument("engine", type=click.Choice(["local", "vllm", "server", "nli"]))
@click.option("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct", show_default=True)
@click.option("--requests", "count", default=72, show_default=True)
def main(engine: str, model: str, count: int) -> None:
    """Print one JSON line. Loading is not timed; other settings come from AFCS_* as usual."""
    if engine == "nli":
        figures = asyncio.run(time_nli(load_settings(), count))
    else:
        figures = asyncio.run(time_chat(load_settings(engine=engine, model=model), count))
    click.echo(json.dumps({"engine": engine, "requests": count} | figures))


if __name__ == "__main__":
    main()
