"""Lasting removals and rejections, earlier versions, and what readers tell of a document."""

from afcs_store.db.migrate import run_script

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    run_script(__file__)
