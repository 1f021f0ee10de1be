"""Reads wikitext."""
