"""How to start OPRO. The app's process holds this, and must not load what the loop itself needs."""

from collections.abc import Callable
from functools import partial

from srtui.engine.opro.sampler import Sampler
from srtui.engine.opro.tuning import PAPER, Tuning
from srtui.engine.proposer import Host, Proposer, SourcePlan

SEED_ROUNDS = 10
_SEEDS_WANTED = 64


def opro_plan(
    open_sampler: Callable[[Host], Sampler], tuning: Tuning = PAPER, model: str | None = None
) -> SourcePlan:
    start = partial(_start, open_sampler, tuning)
    return SourcePlan("llm", start, SEED_ROUNDS, True, _SEEDS_WANTED, model=model)


def _start(open_sampler: Callable[[Host], Sampler], tuning: Tuning, host: Host) -> Proposer:
    sampler = open_sampler(host)
    import numpy as np

    from srtui.engine.fit.precompile import precompile
    from srtui.engine.opro.optimiser import Opro

    precompile(host.report)
    np.seterr(all="ignore")
    return Opro(sampler, tuning)
