"""The document tree, its segments and their contexts. Nothing here does I/O."""
