"""The `server` engine: any OpenAI-compatible server."""
