from hashlib import sha256
from pathlib import Path

VERSIONS = Path(__file__).parents[2] / "migrations/versions"


def test_released_migrations_are_as_they_were_released():
    """Stores have run these. A change to the schema takes a new revision."""
    scripts = "".join(file.read_text("utf-8") for file in sorted(VERSIONS.glob("000[1-5]_*.sql")))
    assert sha256(scripts.encode()).hexdigest()[:16] == "21e122d4105c4d22"
