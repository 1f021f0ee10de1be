"""afcs: verified atomic facts, and the training samples that state them, kept in Postgres."""
