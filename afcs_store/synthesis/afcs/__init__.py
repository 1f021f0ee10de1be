"""The default recipe. See docs/recipe.md."""
