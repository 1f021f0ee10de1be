"""The facts' embeddings, their tasks and their index."""
