"""Count what coverage misses."""

from afcs_store.db.migrate import run_script

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    run_script(__file__)
