"""The stages, their checks and the recipes. Nothing here knows SQL or an engine."""
