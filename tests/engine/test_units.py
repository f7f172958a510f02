import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from srtui.engine.data.table import Column
from srtui.engine.formula.parse import parse
from srtui.engine.problem import Aim, Problem
from srtui.engine.units import Dimensions, UnitError, are_same, parse_unit

INPUTS = {
    "x": "m", "z": "m", "t": "s", "m": "kg", "far": "km", "T": "°C", "angle": "deg",
    "phase": "rad", "share": "%", "u": None, "odd": "per capita", "lag": "sec",
}  # fmt: skip


def problem_with(target, inputs=INPUTS):
    def column(name, unit):
        return Column(name, name, unit, "number", np.arange(3.0))

    columns = tuple(column(name, unit) for name, unit in inputs.items())
    aim = Aim("y", tuple(inputs))
    return Problem(aim, 0, column("y", target), columns, np.ones(3), np.ones(3, bool))


def analysed(target, text):
    problem = problem_with(target)
    return Dimensions.of(problem), parse(text, problem.variables)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("m/s^2", "m/s²"), ("m s-1", "m/s"), ("m.s-1", "m/s"), ("kg·m²", "kg·m²"),
        ("kg m**2 / s**2", "kg·m²/s²"), ("m s⁻¹", "m/s"), ("m s^{-2}", "m/s²"), ("cm3", "cm³"),
        ("°C", "°C"), ("deg C", "°C"), ("℃", "°C"), ("degrees Fahrenheit", "°F"),
        ("µm", "μm"), ("1/s", "1/s"), ("/s", "1/s"), ("%", "%"), ("mol/L", "mol/L"),
        ("deg", "deg"), ("°", "°"), ("days", "day"), ("J/mol K", "J/(mol·K)"),
        ("W/(m·K)", "W/(m·K)"), ("km/s/Mpc", "km/(s·Mpc)"), ("V/Hz^(1/2)", "V/Hz^0.5"),
        ("miles per hour", "mile/hour"), ("N-m", "N·m"), ("10^3 kg", "10³·kg"), ("kOhm", "kOhm"),
        ("g/100mL", "10⁻²·g/mL"), ("cmH2O", "cmH2O"), ("RPM", "RPM"), ("Å", "Å"), ("‰", "‰"),
        ("1", ""), ("-", ""), ("m/m", ""), ("dimensionless", "dimensionless"),
    ],
)  # fmt: skip
def test_reads_units_as_headers_have_them(text, written):
    unit = parse_unit(text)
    assert str(unit) == written
    assert parse_unit(written) == unit


@pytest.mark.parametrize(
    ("name", "dimensions"),
    [
        ("AU", {"length": 1}),
        ("Nm", {"length": 2, "mass": 1, "time": -2}),
        ("pH", {}),
        ("dBm", {}),
        ("Celsius", {"temperature": 1}),
    ],
)
def test_names_mean_what_a_header_means(name, dimensions):
    assert dict(parse_unit(name).meanings[name].dimensions) == dimensions


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("kg/furlongz", 3), ("m/(s", 2), ("m/", 2), ("m)", 1), ("m^", 1), ("m^1000", 0),
        ("10**10**10**10", 6), ("m" * 10_000, 100), ("2020", 0), ("1e999 m", 0), ("a.u.", 0),
        ("m \x1b[2J", 2), ("kdegC", 0), ("__import__('os')", 0), ("(" * 100, 100),
    ],
    ids=lambda value: ascii(value)[:20],
)  # fmt: skip
def test_a_mistake_is_located(text, position):
    with pytest.raises(UnitError) as caught:
        parse_unit(text)
    assert caught.value.position == position
    assert str(caught.value).isprintable()


@settings(max_examples=200, deadline=None)
@given(st.text("mskKg°CeµΩ%10 9()/*^-.²⁻_½") | st.text())
def test_any_text_is_a_unit_or_a_located_mistake(text):
    try:
        assert str(parse_unit(text)).isprintable()
    except UnitError as error:
        assert 0 <= error.position <= len(text)


@pytest.mark.parametrize(
    ("target", "text", "units"),
    [
        ("m", "a*t**2 + b*t + c", {"a": "m/s²", "b": "m/s", "c": "m"}),
        ("°C", "a*exp(-t/b) + c", {"a": "°C", "b": "s", "c": "°C"}),
        ("m", "a*sin(b*t + c)", {"a": "m", "b": "1/s", "c": ""}),
        ("N", "a*m*m/x**2", {"a": "N·m²/kg²"}),
        ("N", "m*x/t**2 + a*t", {"a": "m·kg/s³"}),
        ("s", "a*sqrt(x)", {"a": "s/m^0.5"}),
        ("s", "a*x**n", {"a": "s/m^1.53", "n": ""}),
        ("s", "a*x**(-1/k)", {"a": "s·m²", "k": ""}),
        ("s", "a*x**unfitted", {"a": None, "unfitted": ""}),
        ("m", "a*b*t + c", {"a": None, "b": None, "c": "m"}),
        ("m", "a*u + b*odd + c", {"a": None, "b": None, "c": "m"}),
        ("m", "a*(u + t)*u", {"a": "m/s²"}),
        (None, "a*exp(b*t)", {"a": None, "b": "1/s"}),
        ("m", "a*log(t) + b", {"a": "m", "b": "m"}),
        ("m", "a*log(b*t) + c", {"a": "m", "b": "1/s", "c": "m"}),
        ("m", "a*b**t", {"a": "m", "b": None}),
        ("m", "a*far", {"a": "m/km"}),
        ("km", "0.001*x + a", {"a": "km"}),
        ("km", "0.001*(x + a)", {"a": "m"}),
        ("m", "a*sin(b*angle)", {"a": "m", "b": "1/deg"}),
        ("m", "a*exp(-b/(T + 273.15))", {"a": "m", "b": "°C"}),
        ("Hz", "a/t", {"a": ""}),
        ("s", "a*t*t/lag", {"a": ""}),
        ("m", "a/(1 + b*t)", {"a": "m", "b": "1/s"}),
        ("m", "a*(x + t)", {"a": None}),
    ],
)
def test_constants_have_units(target, text, units):
    dimensions, skeleton = analysed(target, text)
    assert dimensions.constant_units(skeleton, {"n": 1.53, "k": 0.5}) == units


@pytest.mark.parametrize(
    ("target", "text", "fault"),
    [
        ("m", "x + t", "adds m to s"),
        ("m", "a*x - a*t", "subtracts s from m"),
        ("m", "x + 2", "adds m to a pure number"),
        ("m", "a*sin(x)", "sin of a length"),
        ("m", "a*exp(x/t)", "exp of a value in m/s"),
        ("m", "2*x/t", "gives m/s, not m"),
        ("m", "a*(u + x)*(u + t)", "adds m to s"),
        ("m", "a*sin(a*t)", "gives 1/s, not m"),
        ("m", "far + x", "adds km to m"),
        ("m", "1000*far + x", None),
        ("km/h", "x/t", "gives m/s, not km/h"),
        ("km/h", "3.6*x/t", None),
        ("J", "m*x**2/t**2", None),
        ("m", "x*sin(angle)", "sin of a value in deg"),
        ("m", "x*sin(pi*angle/180)", None),
        ("m", "x*sin(phase)", None),
        ("m", "x*(1 + share)", "adds a pure number to %"),
        ("m", "x*(1 + share/100)", None),
        ("K", "T + 273.15", None),
        ("°F", "1.8*T + 32", None),
        ("K", "T + 5", "adds °C to a pure number"),
        ("m", "x**n", "gives m^1.53, not m"),
        ("m", "x**unfitted", None),
        ("m", "(x*z*x)**0.333", None),
        ("m", "a*2**t", "an exponent is a time"),
        ("m", "a*x**phase", "a varying power of a length"),
        ("m", "a*log(t)", "log of a time"),
        ("m", "a*(log(t) + 1)", "log of a time"),
        ("m", "a*x*log(t) + b", "log of a time"),
        ("m", "a/log(t) + b", "log of a time"),
        ("m", "a*log(t)**2 + b", "log of a time"),
        ("m", "a*log(t)**2 + b*log(t) + c", None),
        ("m", "a*x*log(t) + b*x", None),
        ("m", "a/(log10(t) + b)", None),
        ("m", "a*(log(x) - log(z))", None),
        ("m", "a*log(x + t) + b", "adds m to s"),
        (None, "a*log(t)", None),
        (None, "x*t + u", None),
    ],
)
def test_faults(target, text, fault):
    dimensions, skeleton = analysed(target, text)
    assert dimensions.fault(skeleton, {"n": 1.53}) == fault


def test_pint_is_needed_only_to_read_units():
    script = """
import pickle, sys
from srtui.engine.units import Dimensions
bare, dimensions, skeleton = pickle.load(sys.stdin.buffer)
print(Dimensions.of(bare).fault(skeleton, {}), dimensions.fault(skeleton, {}))
print('pint' in sys.modules)
"""
    given = pickle.dumps((problem_with(None, {"x": None, "t": None}), *analysed("m", "x + t")))
    done = subprocess.run([sys.executable, "-c", script], input=given, capture_output=True)
    assert done.stdout.decode().splitlines() == ["None adds m to s", "False"]


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("s", "sec", True),
        ("m/s^2", "meter·seconds⁻²", True),
        ("°", "deg", True),
        ("°C", "degC", True),
        ("s", "ms", False),
        ("K", "°C", False),
        ("Hz", "rad/s", False),
        ("rad", "count", False),
        ("dB", "dBm", False),
        ("s", "some remark", False),
    ],
)
def test_spellings_of_one_unit_are_the_same(first, second, is_same):
    assert are_same(first, second) == is_same
