"""The command line's options for the language model."""

from typing import TYPE_CHECKING, Any

import click

from srtui.engine.opro.tuning import PAPER

if TYPE_CHECKING:
    from srtui.sessions.schema import TuningRecord

MODEL_OPTIONS = (
    click.option(
        "--model",
        metavar="SPEC",
        help="A .gguf file, a Hugging Face name or folder, a URL or none.",
    ),
    click.option("--hint", metavar="TEXT", multiple=True, help="Tell the model this. Repeatable."),
    click.option("--device", metavar="D", help="cpu, or GPUs as in 0,1. Default: the emptiest."),
    *(
        click.option(flag, metavar=metavar, help=f"{meaning} Default: {default}.")
        for flag, metavar, meaning, default in (
            ("--trajectory", "N", "Best formulas in a prompt.", PAPER.trajectory),
            ("--points", "N", "Rows in a prompt.", PAPER.points),
            ("--samples", "N", "Fewest new formulas in a round.", PAPER.samples),
            ("--temperature", "A,B", "First and last.", "{},{}".format(*PAPER.temperature)),
            ("--top-p", "P", "Share of the likeliest tokens to draw from.", PAPER.top_p),
            ("--top-k", "N", "Number of the likeliest tokens to draw from.", PAPER.top_k),
            ("--score", "mse|r2", "The score that a prompt shows.", PAPER.score),
        )
    ),
    click.option("--vision/--no-vision", default=None, help="Plots for a model that sees them."),
)


def tuning_in(given: dict[str, Any]) -> TuningRecord:
    """It takes its options out of `given`."""
    from pydantic import ValidationError

    from srtui.sessions.schema import TuningRecord

    tuning = {name: given.pop(name) for name in TuningRecord.model_fields}
    if "," in (tuning["temperature"] or ""):
        tuning["temperature"] = tuning["temperature"].split(",")
    try:
        return TuningRecord(**tuning)
    except ValidationError as error:
        first = error.errors()[0]
        flag = f"'--{str(first['loc'][0]).replace('_', '-')}'"
        raise click.BadParameter(first["msg"], param_hint=flag) from error
