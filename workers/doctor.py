"""Checks each thing that a worker needs, in the order that it needs them."""

from collections.abc import AsyncIterator
from typing import Any

from msgspec import Struct

from afcs_store.errors import AfcsError
from afcs_store.store import Store
from afcs_store.synthesis.afcs.verifier import judge
from afcs_store.synthesis.session import ModelSession
from afcs_store.workers.options import WorkOptions
from afcs_store.workers.recipe_client import RecipeClient
from afcs_store.workers.setup import Setup

PREMISE = "The Varn Bridge. It opened in 1911."
CLAIMS = {"The Varn Bridge opened in 1911.": True, "The Varn Bridge closed in 1850.": False}


class Check(Struct, frozen=True):
    check: str
    ok: bool
    detail: str


async def examine(**settings: Any) -> AsyncIterator[Check]:
    """Ends at the first check that fails, since the later ones stand on it."""
    name = "store"
    try:
        with Store(**settings) as store:
            [(version,)] = store.sql("SHOW server_version")
            where = "outside" if store.settings.database_url else f"in {store.settings.home}"
            yield Check(name, True, f"PostgreSQL {version}, {where}")
            name = "engine"
            setup = await Setup.of(store.settings, store.database)
            yield Check(name, True, f"{setup.choice.engine} with {setup.choice.model}")
            name = "pin"
            await RecipeClient(store.database, setup, WorkOptions()).check_pins()
            yield Check(name, True, "no queued recipe is pinned to other settings")
            name = "model"
            async with setup.open() as (engine, nli):
                yield Check(name, True, f"open, for {engine.concurrency} calls at once")
                name = "verifier"
                yield await _try_verifier(ModelSession(engine, setup.prompts, nli), setup.verifier)
    except AfcsError as error:
        yield Check(name, False, str(error))


async def _try_verifier(session: ModelSession, verifier: str) -> Check:
    for claim, is_true in CLAIMS.items():
        status, _ = await judge(session, PREMISE, claim, threshold=0.5)
        if (status == "supported") != is_true:
            advice = "Use a larger model, or --verifier nli."
            return Check("verifier", False, f"{verifier} misjudged a plain claim. {advice}")
    return Check("verifier", True, f"{verifier} tells a true claim from a false one")
