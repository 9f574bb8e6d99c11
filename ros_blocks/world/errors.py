"""Errors whose text is meant for the user, and is shown without a traceback."""

BAD_INPUT = 2
"""The exit status for an InputError."""


class InputError(ValueError):
    """A file, message or setting cannot be used. The text names the cause."""


class MissingData(InputError):
    """A public data set is not where it was looked for."""


class PerceptionError(InputError):
    """A cloud gives no Scene: it is empty, say, or shows no table."""


def first_line(error: BaseException) -> str:
    """Of a library's error, for a message of ours."""
    return str(error).strip().partition("\n")[0][:160]
