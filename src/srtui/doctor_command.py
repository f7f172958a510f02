"""`srtui doctor`. It imports its work when it runs, as all commands do."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from srtui.engine.text import printable

if TYPE_CHECKING:
    from srtui.checkup import Finding

_WIDTH, _INDENT = 79, " " * 14


@click.command()
def doctor() -> None:
    """Check the GPUs, models and terminal."""
    from srtui.checkup import checkup

    for number, (heading, findings) in enumerate(checkup()):
        click.echo("\n".join([""] * bool(number) + [heading, *_lines(findings)]))


def _lines(findings: Sequence["Finding"]) -> Iterator[str]:
    for finding in findings:
        label = f"{'!' if finding.is_lack else ' '} {finding.label}".ljust(len(_INDENT))
        yield from _wrapped(printable(finding.state), label, _INDENT)
        if finding.command:
            # Broken as a shell would have it, so that it can be pasted.
            start = f"{_INDENT}  "
            yield " \\\n".join(_wrapped(finding.command, start, f"{start}  ", _WIDTH - 2))


def _wrapped(text: str, first: str, rest: str, width: int = _WIDTH) -> list[str]:
    return textwrap.wrap(
        text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
