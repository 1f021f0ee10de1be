"""Alembic migrations. The revision of `versions/0001_name.py` is `0001`."""
