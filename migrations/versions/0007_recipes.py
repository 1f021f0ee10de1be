"""Pins hold their own recipe's settings, and a sample says whether its call failed."""

from afcs_store.db.migrate import run_script

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    run_script(__file__)
