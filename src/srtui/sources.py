"""The sources of formulas that a run gets, and the CPUs that it may use."""

import os
from collections.abc import Collection
from pathlib import Path

from srtui.engine.opro.plan import opro_plan
from srtui.engine.proposer import SourcePlan
from srtui.engine.run.crew import model_threads
from srtui.engine.search.plan import SEARCH
from srtui.models.botfip.plan import botfip_plan
from srtui.models.language.catalogue import ModelChoice

_MOST_DEFAULT_JOBS = 8


def source_plans(
    sources: Collection[str] | None,
    model: str | None,
    jobs: int,
    named_by_file: bool = False,
    checkpoint: str | None = None,
) -> list[SourcePlan]:
    """None stands for every source, for the default model and for the shipped checkpoint."""
    plans = [SEARCH] if sources is None or "search" in sources else []
    if (sources is None or "llm" in sources) and model != "none":
        choice = ModelChoice(model, model_threads(jobs, bool(plans)), named_by_file=named_by_file)
        plans.append(opro_plan(choice.open))
    if sources is None or "botfip" in sources:
        plans.append(botfip_plan(Path(checkpoint) if checkpoint else None))
    return plans


def usable_cpus() -> int:
    """A scheduler such as Slurm may allow fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_jobs() -> int:
    return min(usable_cpus(), _MOST_DEFAULT_JOBS)
