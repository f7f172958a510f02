"""`srtui export` and `srtui predict`. They import their work when they run, as all commands do."""

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from srtui.engine.errors import SrtuiError
from srtui.engine.text import counted, printable
from srtui.flags import PATH, together
from srtui.reading_commands import reading_from, with_reading_options
from srtui.sessions.exports.files import AlreadyThere, as_bytes, save
from srtui.sessions.exports.formats import FORMATS, format_of

if TYPE_CHECKING:
    from srtui.engine.candidate import Candidate
    from srtui.engine.run.events import Snapshot

_with_shared_options = together(
    click.option(
        "--output",
        "-o",
        metavar="PATH",
        type=PATH,
        callback=lambda _, __, path: None if str(path) == "-" else path,
        help="Write to this file. Default: standard output.",
    ),
    click.option(
        "--candidate",
        "rank",
        metavar="N",
        type=click.IntRange(min=1),
        help="Its place in the list, from 1. Default: the answer.",
    ),
    click.option("--force", is_flag=True, help="Replace the file if it exists."),
)


@click.command(
    epilog="\b\nFormats:\n" + "\n".join(f"  {name:13}{f.title}" for name, f in FORMATS.items())
)
@click.argument("session", type=PATH)
@click.option(
    "--to",
    metavar="FORMAT",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="Default: by the suffix of --output.",
)
@_with_shared_options
def export(
    session: Path, to: str | None, output: Path | None, rank: int | None, force: bool
) -> None:
    """Write a result as code, a table, a figure or a report."""
    if to is None:
        if output is None:
            raise click.UsageError(f"give --to, one of {', '.join(FORMATS)}")
        to = format_of(output)
    if output is None and FORMATS[to].kind == "binary" and sys.stdout.isatty():
        raise click.UsageError(f"{to} is not text; give --output, or redirect it to a file")
    from srtui.sessions.exports import exporter

    snapshot = _opened(session, output)
    candidate = _chosen(snapshot, rank) if FORMATS[to].needs_candidate else None
    _deliver(exporter.export(snapshot, candidate, to, session), output, force)
    _say(exporter.remark_on(snapshot, candidate, to))


@click.command()
@click.argument("session", type=PATH)
@click.argument("data", type=PATH)
@_with_shared_options
@with_reading_options
def predict(
    session: Path, data: Path, output: Path | None, rank: int | None, force: bool, **given: Any
) -> None:
    """Apply a session's formula to new rows.

    Columns are matched by name. The result is CSV: the inputs, the prediction, the curve's 95%
    confidence band, and whether the row lies outside the fitted range.
    """
    from srtui.engine import prediction
    from srtui.engine.data.reader import read_table
    from srtui.sessions.exports.result import Result
    from srtui.sessions.exports.tables import new_predictions_csv

    _protect(data, "the data", output)
    snapshot = _opened(session, output)
    result = Result(snapshot, _chosen(snapshot, rank))
    fitted, reading = snapshot.work.table, reading_from(given)
    reading = replace(  # what was no value in the fit is none now
        reading,
        missing=reading.missing + fitted.reading.missing,
        keep_sentinels=reading.keep_sentinels or fitted.reading.keep_sentinels,
    )
    table = read_table(data, reading, for_prediction=True, usual=prediction.usual_reading(fitted))
    inputs = prediction.inputs_from(table, result.inputs, snapshot.work)
    columns = {column.symbol: column.values for column in inputs}
    predicted = prediction.predict(result.candidate, result.uncertainty, columns, table.rows)
    outside = prediction.outside_range(result.inputs, inputs, table.rows)
    outside[prediction.fails_condition(table, snapshot.work)] = 1
    _deliver(new_predictions_csv(inputs, predicted, outside), output, force)

    for note in table.notes:
        _say(note)
    if count := int((outside == 1).sum()):
        _say(f"Outside the fitted range: {count:,} of {counted(table.rows, 'row')}.")
    if count := predicted.gaps:
        _say(
            f"No prediction for {counted(count, 'row')}, with a missing input or no defined value."
        )


def _opened(path: Path, output: Path | None) -> Snapshot:
    from srtui.engine.run.inquiry import Inquiry
    from srtui.sessions.journal import journal_path
    from srtui.sessions.loading import load_session

    _protect(path, "the session", output)
    session = load_session(path)
    _protect(journal_path(path), "the session's journal", output)
    for data in (session.data_path, path.parent / session.data_path.name):
        _protect(data, "the data", output)
    return Inquiry(session.work).snapshot()


def _protect(path: Path, role: str, output: Path | None) -> None:
    with suppress(OSError):  # one of them does not exist
        if output and output.samefile(path):
            raise SrtuiError(f"{output} is {role}, and is never replaced; name another file")


def _chosen(snapshot: Snapshot, rank: int | None) -> Candidate:
    shown = snapshot.shown
    if not shown:
        raise SrtuiError("the session holds no candidate for its problem")
    if rank is None:
        if snapshot.answer is None:
            raise SrtuiError("every candidate is rejected; name one with --candidate")
        return snapshot.answer
    if rank > len(shown):
        raise SrtuiError(f"there is no candidate {rank}: the session lists {len(shown):,}")
    return shown[rank - 1]


def _deliver(content: str | bytes, output: Path | None, force: bool) -> None:
    if output is None:
        click.echo(as_bytes(content), nl=False)
        return
    try:
        save(content, output, replace=force)
    except AlreadyThere as error:
        raise SrtuiError(f"{error}; name another file, or give --force") from error


def _say(text: str) -> None:
    if text:
        click.echo(printable(text), err=True)
