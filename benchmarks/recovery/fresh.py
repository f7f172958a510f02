"""Write a suite of laws that nobody has seen, drawn from a grammar.

python -m benchmarks.recovery.fresh KIND SUITE.json [--count 40] [--seed 0]

physics  2 to 7 inputs near 1, in sums, ratios, roots and functions of monomials
scaled   the same, with each input over two decades, far from 1
curves   one input, and parts with real rates, centres and widths
"""

import argparse
import json
import math
from pathlib import Path
from random import Random

import numpy as np
import sympy

from benchmarks.recovery.laws import Law
from benchmarks.recovery.scoring import node_count, with_unknowns

_SIZES = range(6, 33)  # in SymPy's nodes
_FUNCTIONS = ("exp(-{})", "exp({})", "sin({})", "cos({})", "log({})", "tanh({})", "sqrt({})")


def physics(random, scaled=False):
    names = [f"v{place}" for place in range(random.randint(2, 7))]
    unused = random.sample(names, len(names))

    def name():
        return unused.pop() if unused else random.choice(names)

    def monomial():
        powers = random.choices([1, -1, 2, -2, 3], [10, 5, 3, 1, 0.5], k=random.randint(1, 3))
        factor = random.choices(["1", "2", "1/2", "pi", "3"], [12, 1, 1, 0.5, 0.5])[0]
        return "*".join([factor, *(f"{name()}**({power})" for power in powers)])

    def part(depth):
        kind = random.choices(range(5), [3 * depth + 0.3, 3, 2, 2.5, 2])[0] if depth < 3 else 0
        sign = random.choice("+-")
        if kind == 1:
            power = random.choice([1, 1, -1, -1, 2, "1/2", "-1/2"])
            first = "1" if random.random() < 0.45 else part(depth + 1)
            return f"({first} {sign} {part(depth + 1)})**({power})"
        if kind == 2:
            argument = monomial() if random.random() < 0.75 else f"{name()} {sign} {name()}"
            return random.choice(_FUNCTIONS).format(f"({argument})")
        if kind == 3:
            return f"{monomial()}*{part(depth + 1)}"
        if kind == 4:
            return f"({part(depth + 1)} {sign if depth == 0 else '*'} {part(depth + 1)})"
        return monomial()

    formula = part(0)
    if not scaled:
        lows = {name: random.choice([0.5, 1, 1, 1, 2]) for name in names}
        ranges = {name: [low, low + random.choice([1, 2, 4])] for name, low in lows.items()}
        return {"formula": formula, "variables": ranges}
    units = {name: 10.0 ** random.randint(-20, 12) for name in names}
    for name, unit in units.items():
        formula = formula.replace(name, f"({name}/{unit * random.uniform(1, 4):.3e})")
    ranges = {name: [unit / 10, unit * 10, "log"] for name, unit in units.items()}
    return {"formula": formula, "variables": ranges, "noise": "relative"}


def curves(random):
    span = 10 ** random.uniform(-2, 3)
    low = span * random.choice([0, 0, 0.05, 0.3, 2])

    def number(least, most):
        return f"({math.exp(random.uniform(math.log(least), math.log(most))):.3g})"

    def part():
        t, width = f"(t - {low + span * random.uniform(0.2, 0.8):.4g})", number(span / 25, span / 4)
        return random.choice(
            [
                "t",
                "t**2",
                f"t**{number(0.3, 3)}",
                f"exp(-t/{number(span / 8, span)})",
                f"(1 - exp(-t/{number(span / 8, span / 2)}))",
                f"sin({number(5 / span, 60 / span)}*t + {number(0.3, 3)})",
                f"exp(-({t}/{width})**2)",
                f"1/(1 + ({t}/{width})**2)",
                f"1/(1 + exp(-{t}/{width}))",
                f"1/(t + {number(span / 20, span / 2)})",
                f"log(t + {number(span / 50, span / 5)})",
                f"sqrt(1 + (t/{width})**2)",
            ]
        )

    def term(text):
        """Scaled so that it shows beside the others."""
        values = sympy.lambdify("t", sympy.parse_expr(text))(np.linspace(low, low + span, 50))
        scale = random.choice([1, 1, -1]) * height * random.uniform(0.4, 1) / np.ptp(values)
        return f"{scale:.3g}*{text}"

    height, form = 10 ** random.uniform(-2, 3), random.random()
    texts = [part()] if form < 0.3 else [f"{part()}*{part()}"] if form < 0.65 else [part(), part()]
    formula = " + ".join(map(term, texts))
    if random.random() < 0.4:
        formula += f" + {number(height / 5, height)}"
    return {"formula": formula, "variables": {"t": [low, low + span]}, "n": 200}


KINDS = {"physics": physics, "scaled": lambda random: physics(random, True), "curves": curves}


def is_fair(entry):
    """Of a sensible size, defined on its ranges, not all spikes, and shown by its rows."""
    law = Law(entry)
    if law.expression.free_symbols != set(law.symbols) or node_count(law.expression) not in _SIZES:
        return False
    _, y = law.clean_rows(0)
    if len(y) < 500 or not 0.05 * np.abs(y).mean() < np.std(y) < 1e100:
        return False
    if np.abs(y).max() > (1e6 if "noise" in entry else 100) * np.median(np.abs(y)):
        return False
    return "n" not in entry or _is_determined(law)


def _is_determined(law):
    """Whether rows with 1% noise would fix each of its constants to within 5%."""
    x, _, noise = law.training_rows(0.01, 0)
    values = {}
    skeleton = with_unknowns(law.expression, values)
    if not values:
        return True
    slopes = [(skeleton.diff(unknown) * unknown).xreplace(values) for unknown in values]
    columns = np.broadcast_arrays(*sympy.lambdify(law.symbols, slopes)(*x.T), x[:, 0])[:-1]
    jacobian = np.nan_to_num(np.column_stack(columns)) / noise
    return np.linalg.svd(jacobian, compute_uv=False).min() > 1 / 0.05


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random, suite = Random(f"{options.kind} {options.seed}"), []
    while len(suite) < options.count:
        with np.errstate(all="ignore"):
            entry = {"name": f"{options.kind}{len(suite)}", **KINDS[options.kind](random)}
            if is_fair(entry):
                suite.append(entry)
    options.suite.write_text(json.dumps(suite, indent=1))


if __name__ == "__main__":
    main()
