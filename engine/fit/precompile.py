"""`python -m srtui.engine.fit.precompile` compiles the fitter now, and not on its first use."""

from collections.abc import Callable

import numpy as np

from srtui.engine.fit.compiling import is_compiled, sole_compiler
from srtui.engine.fit.fitter import Fitter
from srtui.engine.formula.tree import Constant
from srtui.engine.proposer import COMPILING


def precompile(report: Callable[[str], None] = lambda activity: None) -> None:
    """Compile the fitter, wait for another process that is doing so, or just load it."""
    fitter = Fitter({"x": np.arange(3.0)}, np.ones(3), np.ones(3))
    if not is_compiled():
        report(COMPILING)
        with sole_compiler():
            fitter.fit(Constant("c"))
        report("")
    fitter.fit(Constant("c"))


if __name__ == "__main__":
    precompile()
