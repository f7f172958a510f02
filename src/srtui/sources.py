"""The sources of formulas that a run gets, and the CPUs that it may use."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from srtui.engine.opro.models import ModelAtHand
from srtui.engine.opro.plan import opro_plan
from srtui.engine.opro.tuning import PAPER, Tuning
from srtui.engine.proposer import SourcePlan
from srtui.engine.run.consent import asking_first
from srtui.engine.run.crew import model_threads
from srtui.engine.search.plan import SEARCH
from srtui.models.botfip.plan import botfip_plan
from srtui.models.language.catalogue import ModelChoice
from srtui.models.language.gpus import check_wish
from srtui.models.language.server_address import address_of, is_url
from srtui.sessions import shelf

_MOST_DEFAULT_JOBS = 8


@dataclass(frozen=True)
class Roster:
    """It is the app's catalogue of models too."""

    sources: Collection[str] | None  # None for all
    jobs: int
    checkpoint: str | None = None  # None for Botfip's shipped one
    device: str | None = None
    tuning: Tuning = PAPER
    folders: Collection[str] = ()  # of GGUF files

    def __post_init__(self) -> None:
        check_wish(self.device)

    def plans(
        self, model: str | None, saved_model: str | None = None, to_save: str | None = None
    ) -> list[SourcePlan]:
        """`model` is the user's own word. Anyone may have written the session's `saved_model`."""
        plans = [SEARCH] if self._has("search") else []
        if self._has("llm") and (saved_model or model) != "none":
            plans.append(
                self._saved_plan(saved_model) if saved_model else self._plan(model, to_save)
            )
        if self._has("botfip"):
            plans.append(botfip_plan(Path(self.checkpoint) if self.checkpoint else None))
        return plans

    def at_hand(self) -> list[ModelAtHand]:
        from srtui.models.language.at_hand import models_at_hand

        return models_at_hand(map(Path, map(os.path.expanduser, self.folders)))

    def plan_for(self, spec: str) -> SourcePlan:
        trust(spec := spelt_out(spec))
        return self._plan(spec, to_save=spec)

    def _has(self, source: str) -> bool:
        return self.sources is None or source in self.sources

    def _plan(
        self, spec: str | None, to_save: str | None = None, named_by_file: bool = False
    ) -> SourcePlan:
        threads = model_threads(self.jobs, self._has("search"))
        choice = ModelChoice(spec, threads, named_by_file, self.device)
        return opro_plan(choice.open, self.tuning, to_save)

    def _saved_plan(self, spec: str) -> SourcePlan:
        """A model's own files can name others to fetch, so one that is new to the user must ask."""
        plan = self._plan(spec, named_by_file=True)
        if _is_local(spec) and not shelf.is_trusted(spec):
            return asking_first(plan, f"The session names the model at {spec}. Load it?")
        return plan


def spelt_out(spec: str) -> str:
    """As a session keeps it: with no secret in it, and good from any folder."""
    if is_url(spec):
        address_of(spec)
    return str(Path(spec).expanduser().absolute()) if _is_local(spec) else spec


def trust(spec: str) -> None:
    if _is_local(spec):
        shelf.trust(spec)


def _is_local(spec: str) -> bool:
    return spec != "none" and os.path.lexists(os.path.expanduser(spec))  # noqa: PTH111


def usable_cpus() -> int:
    """A scheduler such as Slurm may allow fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_jobs() -> int:
    return min(usable_cpus(), _MOST_DEFAULT_JOBS)
