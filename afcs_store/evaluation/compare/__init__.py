"""Compares recipes at matched tokens, from their text alone."""
