"""What is printed when a job ends."""

import click

from srtui.engine.run.events import Snapshot
from srtui.engine.text import printable
from srtui.engine.wording import answer_in_words
from srtui.sessions.report import json_report
from srtui.wiring import Job


def finish_and_print(job: Job, as_json: bool) -> Snapshot:
    try:
        job.finish()
    finally:  # a result that could not be saved is all the more worth printing
        snapshot = job.run.latest
        if as_json and snapshot.shown:
            click.echo(json_report(snapshot, job.path if job.is_saved else None))
        for line in [] if as_json else answer_in_words(snapshot):
            click.echo(printable(line))
    if job.is_saved:
        click.echo(printable(f"Resume with: {job.resume_command}"), err=True)
    return snapshot
