"""What the rebuilt `afcs` recipe stores: patterns, wide verdicts and the ranks of samples."""

from afcs_store.db.migrate import run_script

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    run_script(__file__)
