"""`python -m srtui.engine.fit.precompile` compiles the fitter now, and not on its first use."""

from collections.abc import Callable

import numpy as np

from srtui.engine.fit.compiling import is_compiled, sole_compiler
from srtui.engine.fit.fitter import Fitter
from srtui.engine.fit.screening import AT_ONCE, screen
from srtui.engine.formula.tree import Constant
from srtui.engine.proposer import COMPILING


def precompile(report: Callable[[str], None] = lambda activity: None) -> None:
    """Compile the fitter, wait for another process that is doing so, or just load it."""
    if not is_compiled():
        report(COMPILING)
        with sole_compiler():
            _call_each_kernel()
        report("")
    _call_each_kernel()


def _call_each_kernel() -> None:
    screen(np.ones((1, 1)), np.ones(1), np.ones((AT_ONCE, 1)), np.empty(1))
    Fitter({"x": np.arange(3.0)}, np.ones(3), np.ones(3)).fit(Constant("c"))


if __name__ == "__main__":
    precompile()
