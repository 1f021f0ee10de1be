"""Keep the verdicts of `afcs audit`."""

from afcs_store.db.migrate import run_script

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    run_script(__file__)
