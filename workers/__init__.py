"""Workers claim tasks, run them on an engine and commit the results."""
