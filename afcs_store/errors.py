"""The errors that afcs expects. Each message names the input, the cause and the next step."""


class AfcsError(Exception):
    """Something failed for a reason that the user can act on. The command exits with 1."""


class UsageError(AfcsError):
    """The call itself was wrong: an option, a setting or a query. The command exits with 2."""
