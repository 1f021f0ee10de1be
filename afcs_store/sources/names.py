"""Lets a long set of names be written as running text."""


def names(text: str) -> frozenset[str]:
    """The names that commas part."""
    return frozenset(" ".join(name.split()) for name in text.split(","))
