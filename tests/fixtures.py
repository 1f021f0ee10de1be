"""Fixtures that build stores and documents for tests."""
