"""The whole job against the same requests sent directly: `python -m benchmarks.fleet.direct URL`.

The job runs first, from an empty queue's first claim to its last commit. Its requests are then sent
again, with as many in flight, by a client that does nothing else and never waits for a stage. Each
side has its own `cache_salt`, so that vLLM serves neither from the other's prefix cache.
"""

import asyncio
import json
import time
from collections import Counter
from typing import Any
from unittest.mock import patch
from uuid import uuid4

import aiohttp
import click

from afcs_store import Store
from afcs_store.workers import work
from afcs_store.workers.engines.server import read_addresses
from afcs_store.workers.engines.server.client import Client
from afcs_store.workers.engines.server.endpoint import CALLS
from benchmarks.fleet.rig import article_options, queued

Body = dict[str, Any]


def run_job(store: Store, concurrency: int) -> tuple[Counter[str], float, list[Body]]:
    sent, send = [], Client._send

    def noting(client: Client, path: str, body: bytes | None, *rest: Any) -> Any:
        sent.append(body)
        return send(client, path, body, *rest)

    with patch.object(Client, "_send", noting):
        started = time.perf_counter()
        report = work(store, concurrency=concurrency)
        seconds = time.perf_counter() - started
    tokens = Counter(prompt=report.prompt_tokens, output=report.output_tokens)
    return tokens, seconds, [json.loads(body) for body in sent if body]


async def send_all(url: str, bodies: list[Body], concurrency: int) -> tuple[Counter[str], float]:
    [address] = read_addresses(url)
    waiting, tokens, salt = iter(bodies), Counter[str](), {"cache_salt": uuid4().hex}

    async def send(session: aiohttp.ClientSession) -> None:
        for body in waiting:
            async with session.post(f"{address.url}/chat/completions", json=body | salt) as reply:
                usage = (await reply.json())["usage"] if reply.ok else Counter()
            tokens.update(prompt=usage["prompt_tokens"], output=usage["completion_tokens"])

    connector, patient = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout()
    async with aiohttp.ClientSession(
        connector=connector, timeout=patient, headers=address.headers
    ) as session:
        started = time.perf_counter()
        await asyncio.gather(*(send(session) for _ in range(concurrency)))
        return tokens, time.perf_counter() - started


@click.command(help=__doc__)
@click.argument("url")
@article_options(40)
@click.option("--concurrency", default=CALLS, help="Calls in flight, on both sides.")
def main(url: str, source: str, articles: int, concurrency: int) -> None:
    options = {"body": {"cache_salt": uuid4().hex}}
    with queued(source, articles, server_url=url, engine_options=options) as store:
        *job, bodies = run_job(store, concurrency)
    direct = asyncio.run(send_all(url, bodies, concurrency))
    print(f"{len(bodies):,} requests, {concurrency} in flight")
    print(f"{'':8}{'seconds':>10}{'prompt':>12}{'output':>12}{'tokens/s':>12}{'output/s':>12}")
    rates = []
    for name, (tokens, seconds) in {"afcs": job, "direct": direct}.items():
        rates.append((tokens.total() / seconds, tokens["output"] / seconds))
        numbers = (tokens["prompt"], tokens["output"], *rates[-1])
        print(f"{name:8}{seconds:10.1f}" + "".join(f"{number:12,.0f}" for number in numbers))
    print(f"{'share':42}" + "".join(f"{a / b:12.1%}" for a, b in zip(*rates, strict=True)))


if __name__ == "__main__":
    main()
