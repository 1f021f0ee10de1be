"""Runs the yardsticks that need a model."""
