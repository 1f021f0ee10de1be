"""The entity graph of the recipe `sog`."""
