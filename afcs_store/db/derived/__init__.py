"""What code derives from a stored fact: its typed value, its entities and its cell."""
