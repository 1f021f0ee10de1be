"""Keep what extraction drops and what an edit renames, and index what the page looks up."""

from afcs_store.db.migrate import run_script

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    run_script(__file__)
