"""The content hashes that results are stored under. Changing them orphans stored results."""

from hashlib import blake2b

from msgspec.msgpack import encode


def digest(*parts: object) -> bytes:
    """16 bytes that identify strings, bytes, numbers and nested sequences of them."""
    return blake2b(encode(parts), digest_size=16).digest()


def number(*parts: object) -> int:
    """A hash as a non-negative `bigint`, for seeds, lots and keys within one document."""
    return int.from_bytes(digest(*parts)[:8]) >> 1
