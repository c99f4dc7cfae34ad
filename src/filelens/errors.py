"""The one error tree. A message says what was wrong and what to do next; the edges show it as it is."""


class FilelensError(Exception):
    """A failure that the caller can act on."""


class InvalidArgument(FilelensError):
    """An argument is unknown, malformed or past a limit."""


class NotFound(FilelensError):
    """A path, or something asked for inside a file, does not exist."""


class AccessDenied(FilelensError):
    """The roots or the rules forbid this path."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Access denied: {reason}")


class Cancelled(FilelensError):
    """The caller withdrew the call."""

    def __init__(self) -> None:
        super().__init__("The call was cancelled.")
