"""`python -m srtui.engine.fit.precompile` compiles the fitter now, and not on its first use."""

import numpy as np

from srtui.engine.fit.fitter import Fitter
from srtui.engine.formula.tree import Constant


def precompile() -> None:
    Fitter({"x": np.arange(3.0)}, np.ones(3), np.ones(3)).fit(Constant("c"))


if __name__ == "__main__":
    precompile()
