"""Residuals as the fit weighed them, for the app's plots and for exported figures."""

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.candidate import Candidate
from srtui.engine.noise import Noise
from srtui.engine.problem import Problem


class Misses:
    """How a candidate, if there is one, meets each of a problem's rows."""

    def __init__(self, problem: Problem, candidate: Candidate | None) -> None:
        observed = problem.target.values
        self.noise = candidate.noise if candidate else Noise()
        self.predicted = problem.predict(candidate.formula) if candidate else observed * np.nan
        with np.errstate(all="ignore"):
            self.scale: Floats = problem.weights / self.noise.sizes(self.predicted)
            self.residuals: Floats = (observed - self.predicted) * self.scale
            self.is_outlier = self.noise.is_outlier(observed, self.predicted)
        is_relative = problem.aim.loss == "relative" or self.noise.floor is not None
        plain = "relative residual" if is_relative else "residual"
        self.name = "residual/σ" if problem.aim.loss == "weighted" else plain
