"""Name two rules that several queries share."""

from afcs_store.db.migrate import run_script

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    run_script(__file__)
