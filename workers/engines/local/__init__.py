"""What runs on transformers in this process: the `local` engine and the NLI model."""
