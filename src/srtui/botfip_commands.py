"""`srtui botfip`: make a data set, train a model on it, and run the paper's experiments."""

from dataclasses import asdict
from pathlib import Path

import click

from srtui.engine.errors import SrtuiError, first_line
from srtui.engine.text import counted, printable
from srtui.flags import PATH, Decorator

_CHANGES = click.option(
    "--set",
    "changes",
    metavar="NAME=VALUE",
    multiple=True,
    help="Change a setting, as in training.steps=100. May be repeated.",
)
_JOBS = click.option(
    "--jobs", metavar="N", type=click.IntRange(min=1), help="CPUs. Default: all, up to 8."
)


def _minutes(purpose: str) -> Decorator:
    def checked(_context: object, _option: object, minutes: float | None) -> float | None:
        if minutes is not None and not 0 < minutes < 1e9:  # a range would let NaN through
            raise click.BadParameter("it must be a positive number")
        return minutes

    return click.option("--minutes", metavar="N", type=float, callback=checked, help=purpose)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except OSError as error:  # these commands write many large files
            raise SrtuiError(first_line(error)) from error


@click.group(cls=_Commands)
def botfip() -> None:
    """Train and evaluate the model that reads a picture of the data."""


@botfip.command()
@click.argument("folder", type=PATH)
@click.option(
    "--preset", default="shipped", help="shipped (the default), paper, or a YAML file like them."
)
@_minutes("Begin no more trees after this long.")
@_CHANGES
@_JOBS
def generate(
    folder: Path, preset: str, minutes: float | None, changes: tuple[str, ...], jobs: int | None
) -> None:
    """Write a data set of trees and pictures to a new FOLDER."""
    from srtui.models.botfip.data.generating import generate
    from srtui.models.botfip.settings import read_settings
    from srtui.sources import default_jobs

    pairs = generate(read_settings(preset, changes), folder, jobs or default_jobs(), minutes)
    click.echo(printable(f"Wrote {counted(pairs, 'pair')} to {folder}"))


@botfip.command()
@click.argument("data", type=PATH)
@click.argument("folder", type=PATH)
@click.option("--fine-tune", metavar="CHECKPOINT", type=PATH, help="Start here, encoder frozen.")
@click.option("--nodes", metavar="N", type=int, help="The node count to fine-tune on.")
@click.option("--until", metavar="STEP", type=click.IntRange(min=1), help="Pause at this step.")
@_minutes("Fit the schedule to this much training, in place of its steps.")
@_CHANGES
@_JOBS
def train(
    data: Path,
    folder: Path,
    fine_tune: Path | None,
    nodes: int | None,
    until: int | None,
    minutes: float | None,
    changes: tuple[str, ...],
    jobs: int | None,
) -> None:
    """Train on the data set DATA, keeping checkpoints in FOLDER. Run it again to resume."""
    if (fine_tune is None) != (nodes is None):
        raise click.UsageError("--fine-tune and --nodes go together")
    from srtui.models.botfip.checkpoint import WEIGHTS
    from srtui.models.botfip.data.reading import DataSet
    from srtui.models.botfip.training import FineTuning, Trainer, best_device

    _use_cpus(jobs)
    tuning = FineTuning(fine_tune, nodes) if fine_tune and nodes is not None else None
    trainer = Trainer(DataSet(data, changes), folder, best_device(), tuning, minutes)
    trainer.run(until)
    click.echo(printable(f"Step {trainer.step:,} of {trainer.steps:,} is in {folder / WEIGHTS}"))


@botfip.command("eval")
@click.argument("data", type=PATH)
@click.argument("checkpoints", metavar="[CHECKPOINT]...", type=PATH, nargs=-1)
@click.option(
    "--functions",
    metavar="N",
    type=click.IntRange(min=1),
    default=100,
    help="Fitted at each node count. Default: 100.",
)
@click.option("--rivals", is_flag=True, help="Also run gplearn and Operon.")
@click.option("--json", "as_json", is_flag=True, help="Print the tables as JSON.")
@_JOBS
def evaluate(
    data: Path,
    checkpoints: tuple[Path, ...],
    functions: int,
    rivals: bool,
    as_json: bool,
    jobs: int | None,
) -> None:
    """Run the paper's experiments on DATA's validation pairs. Default: the shipped model."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from srtui.models.botfip.checkpoint import load_model
    from srtui.models.botfip.data.reading import DataSet
    from srtui.models.botfip.evaluation.experiments import experiments
    from srtui.models.botfip.evaluation.rivals import require_rivals
    from srtui.models.botfip.training import best_device

    if rivals:
        require_rivals()
    _use_cpus(jobs)
    models = {str(path): load_model(path) for path in checkpoints} or {"shipped": load_model()}
    on_device = {name: model.to(best_device()) for name, model in models.items()}
    results, console = experiments(on_device, DataSet(data), functions, rivals), Console()
    if as_json:
        console.print_json(data=list(map(asdict, results)), highlight=False)
        return
    for figures in (figures for figures in results if figures.rows):
        table = Table(*(Column(name, overflow="fold") for name in figures.columns), box=None)
        for row in figures.rows:
            table.add_row(*(Text(printable(c) if isinstance(c, str) else f"{c:.3g}") for c in row))
        console.print(Text(figures.title, "bold"), table, "", sep="\n")


def _use_cpus(jobs: int | None) -> None:
    import torch

    from srtui.sources import default_jobs

    torch.set_num_threads(jobs or default_jobs())
