"""The recipes that write from the source's text and keep no facts. See docs/recipes.md."""
