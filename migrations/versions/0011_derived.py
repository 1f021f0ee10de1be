"""Facts get typed values, entities, cells and revisions."""

from afcs_store.db.migrate import run_script

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    run_script(__file__)
