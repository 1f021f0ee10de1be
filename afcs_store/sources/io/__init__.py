"""Finds files, opens them, and reads the containers that hold pages."""
