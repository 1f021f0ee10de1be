"""Which samples a release holds, and in what order."""
