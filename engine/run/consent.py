"""Have a source ask before it starts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from srtui.engine.errors import SrtuiError
from srtui.engine.proposer import Host, Proposer, SourcePlan


def asking_first(plan: SourcePlan, question: str) -> SourcePlan:
    return replace(plan, start=partial(_start_if_agreed, question, plan.start))


def _start_if_agreed(question: str, start: Callable[[Host], Proposer], host: Host) -> Proposer:
    if not host.confirm(question):
        raise SrtuiError("what the session names was not loaded")
    return start(host)
