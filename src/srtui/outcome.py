"""What is printed when a job ends."""

import click

from srtui.engine.run.events import Snapshot
from srtui.engine.text import printable
from srtui.engine.wording import result_in_words, rivals_in_words
from srtui.sessions.report import json_report
from srtui.wiring import Job

HANDED_OVER = "Another srtui has taken the session over."


def finish_and_print(job: Job, as_json: bool) -> Snapshot:
    try:
        job.finish()
    finally:  # a result that could not be saved is all the more worth printing
        snapshot = job.run.latest
        if as_json and snapshot.shown:
            click.echo(json_report(snapshot, job.path if job.is_saved else None))
        for line in [] if as_json else _results(snapshot, job):
            click.echo(printable(line))
    if job.is_saved:
        click.echo(printable(f"Resume with: {job.resume_command}"), err=True)
    return snapshot


def _results(snapshot: Snapshot, job: Job) -> list[str]:
    """The answer and its rivals, then the user's formula if something else beat it."""
    lines = result_in_words(snapshot, snapshot.answer) if snapshot.answer else []
    lines += rivals_in_words(snapshot)
    asked = {formula.key for formula in job.formulas}
    for candidate in snapshot.shown:
        if candidate.key in asked and candidate is not snapshot.answer:
            lines += ["Your formula:", *result_in_words(snapshot, candidate)]
    return lines
