"""The one exception that stands for bad input."""


class CnerError(ValueError):
    """A fault that the user can fix. Its message names the cause and never quotes a note."""
