"""Facts' values as numbers and dates, read by code alone. What is ambiguous stays untyped."""

from afcs_store.values.parse import typed_value
from afcs_store.values.typed import UNTYPED, Typed

__all__ = ["UNTYPED", "Typed", "typed_value"]
