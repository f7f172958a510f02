"""How a run starts Botfip. This file does not import torch."""

from functools import partial
from pathlib import Path

from srtui.engine.proposer import Host, Proposer, SourcePlan

_FEWEST_ROWS = 8


def botfip_plan(checkpoint: Path | None) -> SourcePlan:
    """None stands for the shipped weights."""
    return SourcePlan(
        "botfip",
        partial(_start, checkpoint),
        seed_rounds=1,
        iterates=False,
        fewest_rows=_FEWEST_ROWS,
    )


def _start(checkpoint: Path | None, host: Host) -> Proposer:
    host.report("loading")
    from srtui.models.botfip.source import BotfipSource

    return BotfipSource(checkpoint, host)
