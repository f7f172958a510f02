"""A session as large as a long run leaves it."""

import numpy as np

from srtui.engine.assess import Assessor
from srtui.engine.candidate import Proposal
from srtui.engine.formula.operators import FUNCTIONS
from srtui.engine.formula.parse import parse
from srtui.engine.opro.grammar import example_line
from srtui.engine.run.inquiry import Inquiry
from srtui.sessions.loading import load_session
from srtui.sessions.saving import Saver
from srtui.sessions.store import Store


def fill(path, count):
    """Add fits of random formulas to the session at `path`."""
    session, random = load_session(path), np.random.default_rng(0)
    inquiry = Inquiry(session.work)
    problem = inquiry.problem.sample
    assessor = Assessor(problem, seed=0)
    while len(list(inquiry.trajectory)) < count:
        lines = (example_line(list(problem.columns), "c", random, FUNCTIONS) for _ in range(2))
        skeleton = problem.canonical(parse(" + ".join(lines), problem.variables, "c"))
        inquiry.record_fit(proposal := Proposal(skeleton, "llm"), assessor.assess(proposal))
    saver = Saver(Store(path), session, None)
    saver.hear(inquiry.snapshot())
    saver.close()
