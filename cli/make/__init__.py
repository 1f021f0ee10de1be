"""The commands that fill a store and export it."""
