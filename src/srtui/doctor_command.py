"""`srtui doctor`. It imports its work when it runs, as all commands do."""

import os
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from srtui.engine.text import counted, printable

if TYPE_CHECKING:
    from srtui.checkup import Finding

_WIDTH, _INDENT = 79, " " * 14


@click.command()
def doctor() -> None:
    """Check the GPUs, models and terminal."""
    from srtui.checkup import checkup

    colour, lacks = False if os.environ.get("NO_COLOR") else None, 0
    for heading, findings in checkup():
        lines = [line for finding in findings for line in _lines(finding)]
        click.echo("\n".join([click.style(heading, bold=True), *lines, ""]), color=colour)
        lacks += sum(finding.is_lack for finding in findings)
    click.echo(f"{counted(lacks, 'thing')} to mend, marked with !" if lacks else "Nothing to mend.")


def _lines(finding: Finding) -> Iterator[str]:
    label = f"{'!' if finding.is_lack else ' '} {finding.label}".ljust(len(_INDENT))
    state = textwrap.fill(
        printable(finding.state),
        _WIDTH,
        initial_indent=label,
        subsequent_indent=_INDENT,
        break_on_hyphens=False,
    )
    yield click.style(state, fg="yellow") if finding.is_lack else state
    if finding.command:
        # Broken as a shell would have it, so that it can be pasted.
        parts = textwrap.wrap(
            printable(finding.command),
            _WIDTH - len(" \\"),
            initial_indent=f"{_INDENT}  ",
            subsequent_indent=f"{_INDENT}    ",
            break_on_hyphens=False,
            break_long_words=False,
        )
        yield click.style(" \\\n".join(parts), bold=True)
