"""What the commands share in declaring their options."""

from collections.abc import Callable
from pathlib import Path

import click

type Decorator = Callable[[Callable[..., None]], Callable[..., None]]

# Unchecked, so that whatever opens the file names the cause in its own words.
PATH = click.Path(path_type=Path, readable=False)


def together(*options: Decorator) -> Decorator:
    """As one decorator, which lists them in this order."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate
