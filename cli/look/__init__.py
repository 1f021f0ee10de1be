"""The commands that only read a store."""
