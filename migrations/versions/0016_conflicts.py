"""Keep the pairs of facts that may conflict."""

from afcs_store.db.migrate import run_script

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    run_script(__file__)
