"""A judge model's reading of a corpus: what it covers, and what in it is wrong."""
