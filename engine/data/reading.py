"""What the user lays down about a file, in place of the reader's guesses."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """Each field is the flag of that name. None leaves it to the reader."""


GUESSED = Reading()
