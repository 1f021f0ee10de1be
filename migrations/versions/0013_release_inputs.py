"""Keep what a release must not publish: the paths of its inputs, and benchmarks' questions."""

from afcs_store.db.migrate import run_script

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    run_script(__file__)
