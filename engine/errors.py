"""The failure that a user can mend."""


class SrtuiError(Exception):
    """Its message is one line that names the cause, and is shown without a traceback."""


class Mistake(SrtuiError):
    """In something typed, at a place that an editor can mark."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(message)
        self.position = position


def first_line(error: BaseException) -> str:
    """Say in one line what went wrong in a library, whose messages can run to pages."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__


def cause_of(error: Exception) -> str:
    """Our own message or, for a failure that nobody foresaw, its kind too."""
    is_ours = isinstance(error, SrtuiError)
    return str(error) if is_ours else f"{type(error).__name__}: {first_line(error)}"
