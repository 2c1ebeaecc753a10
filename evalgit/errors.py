"""The expected failures, and the exit codes."""

from typing import Any

FINE = 0
BLOCKED = 1
CANNOT_VERIFY = 2
INTERRUPTED = 130


class EvalgitError(Exception):
    """The command cannot go on. The message names the file, the cause and the remedy."""


class NewerFormatError(EvalgitError):
    """A file is intact, but a later release wrote it."""


class TrialError(Exception):
    """A trial has no definite result: it is neither a pass nor a failure."""

    # The whole of any text that the message quotes a part of, for the secret scanner.
    quoted = ""
    # The `Usage` that was billed all the same, if any.
    usage: Any = None


class UnavailableError(TrialError):
    """A subject or judge cannot answer any prompt, so asking it again is a waste."""
