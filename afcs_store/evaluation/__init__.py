"""Yardsticks: labelled sets, recall and the coverage judge. No SQL and no engine."""
