"""The estimator, in a process of its own, so that imports and memory count in full."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.features.case import LONGEST, TYPED, Stopwatch
from srtui.sessions.exports.formats import FORMATS


def measure(case, watch):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        watch.update(pool.submit(_measure, case).result())


def _measure(case):
    watch, (x, y) = Stopwatch(), case.arrays()
    with watch.timing("Import"):
        from srtui import SymbolicRegressor
    for feature in ("The law", "The law, in a second fit"):
        with watch.timing(feature):
            fit = SymbolicRegressor(max_time=LONGEST, random_state=0).fit(x, y)
        if not fit.best_.exact:
            watch[feature] = None
    with watch.timing("A typed formula"):
        SymbolicRegressor(formula=TYPED, max_time=0).fit(x, y)
    with watch.timing("predict"):
        fit.predict(x)
    with watch.timing("sympy"):
        fit.sympy()
    for name in FORMATS:
        with watch.timing(f"export {name}"):
            fit.export(name)
    with watch.timing("Pickle and unpickle"):
        pickle.loads(pickle.dumps(fit))
    return watch
