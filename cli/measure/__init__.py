"""The commands that measure recipes and models."""
