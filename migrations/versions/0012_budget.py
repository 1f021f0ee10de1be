"""What steers a budgeted run, and embedding for a role that owns no table."""

from afcs_store.db.migrate import run_script

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    run_script(__file__)
