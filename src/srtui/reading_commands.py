"""The flags that say how to read a table."""

from collections.abc import Callable

import click

READING_OPTIONS: tuple[Callable[[Callable[..., None]], Callable[..., None]], ...] = ()
COMMANDS: tuple[click.Command, ...] = ()
