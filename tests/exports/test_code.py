"""Exported code is run by the real thing, and must give our values."""

import re
import shutil
import subprocess
from pathlib import Path

import ironcalc
import numpy as np
import pytest

from srtui.engine.aim import Aim
from srtui.engine.data.reader import parse_table
from srtui.engine.formula.operators import FUNCTIONS, OPERATORS
from srtui.engine.prediction import used_inputs
from srtui.sessions.data_records import data_record, embedded_table
from srtui.sessions.exports.exporter import export, remark_on
from tests.exports.fits import HOSTILE, named, snapshot_of, stated

INPUTS = {"x": [0.11, 0.37, 0.83], "z": [1.7, 0.6, 2.9]}
VALUES = {"a": 0.12345678901234566, "b": -2.0}
SIGNS = {
    "+": "x + z + -1.5",
    "-": "x - (z - a) - (-x + z) - -2*z",
    "*": "-3*x*(z + pi)*-pi",
    "/": "1/2*x/(z*b)/(2/3) + 1e-7/3e-9 + 12000000000/7000000000",
    "**": "x**z**2 + (x**z)**2 + (-z)**2 + b**2 + 2**-x + (-2)**3 + x**(1/3)",
    "neg": "-x**2 + -(z**2*x) + exp(-z**2) - -(x + z)",
}
FORMULAS = [*SIGNS.values(), *(f"b*{name}(x - a/2)**2" for name in FUNCTIONS)]
FORMULAS += ["z/cbrt(x - z) + abs(x - z)", "a + 1/2"]


def inputs_of(snapshot, candidate):
    return [column.values for column in used_inputs(snapshot.problem, candidate)]


def by_numpy(snapshot, candidate, _):
    module = {}
    exec(export(snapshot, candidate, "numpy").encode(), module)
    return module["predict"](*(values.tolist() for values in inputs_of(snapshot, candidate)))


def by_sympy(snapshot, candidate, _):
    import sympy

    module = {}
    exec(export(snapshot, candidate, "sympy").encode(), module)
    symbols = [v for k, v in module.items() if isinstance(v, sympy.Symbol) and k != "formula"]
    rows = np.reshape(inputs_of(snapshot, candidate), (-1, snapshot.problem.rows)).T
    return [float(module["formula"].subs(zip(symbols, row, strict=True))) for row in rows]


def by_c(snapshot, candidate, folder):
    if not shutil.which("gcc"):
        pytest.skip("there is no gcc")
    rows = np.reshape(inputs_of(snapshot, candidate), (-1, snapshot.problem.rows)).T
    calls = "".join(f'printf("%.17g ", predict({str(row.tolist())[1:-1]}));' for row in rows)
    source = export(snapshot, candidate, "c") + f"#include <stdio.h>\nint main(void) {{{calls}}}\n"
    compiler = ["gcc", "-Wall", "-Wextra", "-Werror", "-xc", "-", "-lm", "-o", folder / "fit"]
    subprocess.run(compiler, input=source.encode(), check=True)
    return list(map(float, subprocess.check_output([folder / "fit"]).split()))


def by_spreadsheet(snapshot, candidate, _):
    sheet, columns, found = ironcalc.create("book", "en", "UTC"), snapshot.work.table.columns, []
    sheet.set_user_input(0, 1, 1, export(snapshot, candidate, "spreadsheet").strip())
    for row in range(snapshot.problem.rows):
        for place, column in enumerate(columns, 1):
            sheet.update_cell_with_number(0, 2, place, column.values[row])
        sheet.evaluate()
        found.append(sheet.get_cell_value(0, 1, 1))
    return found


RUNNERS = [by_numpy, by_sympy, by_c, by_spreadsheet]


def check(run, fit, folder):
    snapshot, candidate = fit
    ours = snapshot.problem.predict(candidate.formula)
    assert np.isfinite(ours).all()
    # IronCalc's ERF is good to about ten digits.
    np.testing.assert_allclose(run(*fit, folder), ours, 1e-9 if run is by_spreadsheet else 1e-13)


def test_every_operator_is_tried():
    assert {*SIGNS, *FUNCTIONS} == set(OPERATORS)


@pytest.mark.parametrize("run", RUNNERS)
@pytest.mark.parametrize("text", FORMULAS)
def test_it_computes_our_values(run, text, tmp_path):
    values = {name: value for name, value in VALUES.items() if name in re.findall(r"\w+", text)}
    check(run, stated(text, INPUTS, values), tmp_path)


@pytest.mark.parametrize("run", RUNNERS)
def test_names_that_the_language_has_taken(run, tmp_path):
    variables = ["np", "special", "float", "int", "pow", "fabs", "M_PI", "NAN", "N", "I", "x_np"]
    variables += ["θ", "theta", "温度", "圧力", "linux", "formula", "sympy", "predict", "y1"]
    constants = ["lambda", "None", "double", "E", "gamma", "_", "__debug__", "sign", "Float", "kₘ"]
    inputs = {name: np.array([0.2, 0.5, 0.9]) + place for place, name in enumerate(variables)}
    terms = [f"{place + 2}*{name}" for place, name in enumerate(variables + constants)]
    values = {name.replace("ₘ", "m"): 1 / (place + 3) for place, name in enumerate(constants)}
    text = " + ".join(terms) + " + erf(np)**abs(pow) + cbrt(I)*pi"
    check(run, stated(text, inputs, values), tmp_path)


@pytest.mark.parametrize("run", RUNNERS[:3])
@pytest.mark.parametrize("header", HOSTILE)
def test_a_header_stays_in_its_comment(run, header, tmp_path):
    check(run, named(header), tmp_path)


def test_whole_numbers_may_be_passed_to_numpy():
    module = {}
    exec(export(*stated("x**-2", INPUTS), "numpy"), module)
    assert module["predict"](np.array([1, 2])).tolist() == [1, 0.25]


def test_sympy_keeps_a_ratio_exact():
    module = {}
    exec(export(*stated("x**(3/2)", INPUTS), "sympy"), module)
    assert str(module["formula"]) == "x**(3/2)"


@pytest.mark.parametrize(("head", "sign", "cell"), [("x", "%", "(A2*100)"), ("x (%)", "", "A2")])
def test_a_spreadsheet_takes_a_cell_with_a_percent_sign_for_hundredths(head, sign, cell):
    table = parse_table(f"{head},y\n5{sign},1\n7{sign},2\n9{sign},4\n".encode(), "data.csv")
    table = embedded_table(data_record(table, Path("data.csv")))
    candidate = stated("x**2", {"x": [5, 7, 9]})[1]
    snapshot = snapshot_of(table, Aim("y", (head,)), [candidate])
    assert export(snapshot, candidate, "spreadsheet") == f"=POWER({cell},2)\n"


def test_a_spreadsheet_names_the_cells_of_the_data_file():
    inputs = {f"v{place}": [1, 2, 3] for place in range(28)}
    fit = stated("v1 - v27**2", inputs, headers={"v27": "T (K)"})
    assert export(*fit, "spreadsheet") == "=B2 - POWER(AB2,2)\n"
    assert remark_on(*fit, "spreadsheet") == "B2 is v1, AB2 is T (K)."
