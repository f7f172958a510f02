import json
import subprocess
import sys

import pytest
import sympy

from scripts.examples import table
from srtui.examples import EXAMPLES, example_path

LAWS = {
    "cooling": ("21 + 67*exp(-t/18)", {"t": 120}),
    "ripples": ("sqrt(156.1*L + 457.4/L)", {"L": 100}),
    "weir": ("1.84*width*head**1.5", {"width": 20, "head": 5, "water": 80}),
    "horizon": ("sqrt(h*(2*R + h))", {"R": 70000, "h": 2}),
}


def demo(*arguments):
    command = [sys.executable, "-m", "srtui", "demo", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_what_its_script_makes(name):
    assert example_path(name).read_text("utf-8") == table(name)


def test_csv_prints_the_table():
    assert demo("weir", "--csv").decode() == table("weir")


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_a_law_that_holds_far_beyond_its_rows(name):
    output = demo(name, "--sources", "search", "--iterations", "6", "--jobs", "1", "--json")
    law, far_away = LAWS[name]
    found, true = (
        float(sympy.sympify(formula, far_away))
        for formula in (json.loads(output)["best"]["formula"], law)
    )
    assert found == pytest.approx(true, rel=0.03)
