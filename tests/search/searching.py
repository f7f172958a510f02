"""The search and the fitter in this process, for a set number of rounds."""

import gc
from dataclasses import replace

import numpy as np

from srtui.engine.assess import Assessor
from srtui.engine.run.budget import seconds_of_doubt
from srtui.engine.search.source import Search
from srtui.engine.trajectory import Trajectory
from tests.support import RecordingHost, briefing_of, problem_of


def searched(columns, rounds=30, told=None, **choices):
    """The trajectory. `told` makes the briefing's candidates from the problem."""
    problem = problem_of(columns, **choices)
    assessor, trajectory = Assessor(problem, seed=0), Trajectory(problem, {})
    briefing = briefing_of(**(told(problem) if told else {}))
    thresholds = gc.get_threshold()
    with np.errstate():
        search = Search(RecordingHost())
        for turn in range(rounds):
            for proposal in search.propose(problem.for_sources, replace(briefing, seed=(0, turn))):
                candidate = proposal and assessor.assess(proposal)
                if candidate and not problem.breach(candidate.skeleton, candidate.values):
                    trajectory.add(candidate)
            if (answer := trajectory.answer()).exact and not seconds_of_doubt(answer):
                break
    gc.set_threshold(*thresholds)
    gc.unfreeze()
    return trajectory


def uniform(low, high, count, rows=200):
    return np.random.default_rng(count).uniform(low, high, (count, rows))


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)
