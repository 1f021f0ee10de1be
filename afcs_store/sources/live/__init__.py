"""Reads from a running MediaWiki: its recent changes, the state of its pages, and their text."""
