"""The table of recipes, the ones that users declare, and ablations."""
