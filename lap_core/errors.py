"""Errors that a user can act on. Each message names the cause and the remedy."""


class LapError(Exception):
    """Shown to the user as it is, without a traceback."""


class UnreadableVideoError(LapError):
    """One video cannot be decoded; work on the others goes on."""


class CancelledError(LapError):
    """The user stopped the work. What was finished is kept."""
