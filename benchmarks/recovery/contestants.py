"""Each contestant fits rows within a budget, and gives its seconds and its formulas, pick first."""

import time
import warnings

import numpy as np
import sympy


class Srtui:
    name = "srtui"
    model = None
    botfip = False
    drops_idle_constants = False

    @staticmethod
    def small_budgets(seconds):
        return [{"seconds": 2.0**power} for power in range(-7, 10) if 2.0**power < seconds]

    @classmethod
    def fit(cls, x, y, noise, jobs, seed, seconds):
        from srtui import SymbolicRegressor

        began = time.perf_counter()
        settings = {"max_time": seconds, "n_jobs": jobs, "random_state": seed}
        fit = SymbolicRegressor(model=cls.model, botfip=cls.botfip, **settings).fit(x, y)
        return time.perf_counter() - began, [fit.sympy()]


class AllSources(Srtui):
    """As the command line runs on a CPU. Each fit starts its workers and loads its models."""

    name = "all"
    botfip = True
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"

    @staticmethod
    def small_budgets(seconds):
        return []


class WithBotfip(Srtui):
    name = "botfip"
    botfip = True


class Operon:
    """It is told the noise, gets columns that suit float32, and may offer its whole front."""

    name = "Operon"
    drops_idle_constants = True

    @staticmethod
    def small_budgets(seconds):
        # Its clock takes only whole seconds, and it often needs less than one.
        return [{"seconds": seconds, "generations": 2**power} for power in range(16)]

    @staticmethod
    def fit(x, y, noise, jobs, seed, seconds, generations=10**9):
        from pyoperon.sklearn import SymbolicRegressor

        x_scales, y_scale = [_scale(column) for column in x.T], _scale(y)
        peer = SymbolicRegressor(
            allowed_symbols="add,sub,mul,div,square,sqrt,exp,log,sin,cos,constant,variable",
            objectives=["r2", "length"],
            optimizer_iterations=5,
            max_length=35,
            population_size=500,
            generations=generations,
            max_evaluations=10**15,
            uncertainty=[float(max(noise, 1e-6 * np.std(y)) / y_scale)],
            max_time=int(seconds),
            n_threads=jobs,
            random_state=seed,
        )
        began = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            peer.fit(np.asfortranarray(x / x_scales), y / y_scale)
        spent = time.perf_counter() - began
        symbols = sympy.symbols(f"x1:{x.shape[1] + 1}")
        names = {
            str(symbol): symbol if scale == 1 else symbol / scale
            for symbol, scale in zip(symbols, x_scales, strict=True)
        }
        front = sorted(peer.pareto_front_, key=lambda entry: entry["minimum_description_length"])
        texts = (peer.get_model_string(entry["tree"], 20, list(names)) for entry in front)
        formulas = (
            sympy.parse_expr(text.replace("^", "**"), names) * y_scale
            for text in dict.fromkeys(texts)
            if "nan" not in text and "inf" not in text
        )
        return spent, (formula for formula in formulas if not formula.has(sympy.zoo, sympy.nan))


def _scale(column):
    decade = np.round(np.log10(np.median(np.abs(column[column != 0]))))
    return 10.0**decade if abs(decade) >= 3 else 1
