"""Errors that a user can act on. Each message names the cause and the remedy."""


class LapError(Exception):
    """Shown to the user as it is, without a traceback."""


class UnreadableVideoError(LapError):
    """One video cannot be decoded; work on the others goes on."""


class DamagedError(LapError):
    """A file of the workspace is missing, or is not as it was written."""


class CancelledError(LapError):
    """The user stopped the work. What was finished is kept."""


class ConflictError(LapError):
    """Someone else changed the same thing first, so this change was not saved."""


class NotWritableError(LapError):
    """The workspace is read-only, or its disk is full. It can still be read."""


class RemovedError(LapError):
    """The dataset that the work is for was removed meanwhile."""


class NotReadyError(LapError):
    """Something that only a job may compute is missing."""
