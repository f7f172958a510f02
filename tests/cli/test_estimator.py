import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.utils.estimator_checks import parametrize_with_checks

from srtui import SymbolicRegressor, standby
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.parse import parse
from srtui.engine.formula.tree import evaluate
from srtui.sessions.exports.formats import FORMATS
from tests.support import csv_text, noisy_power_law

RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module", autouse=True)
def no_workers_left():
    yield
    for key in list(standby._idle):
        standby._dismiss(key)


@pytest.fixture
def torch_alarm(tmp_path, monkeypatch):
    """A file that appears once any child process, or any worker of that, imports torch."""
    (folder := tmp_path / "decoy").mkdir()
    alarm = folder / "imported"
    (folder / "torch.py").write_text(f"open({str(alarm)!r}, 'w').close()\nraise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    return alarm


def regressor(**settings):
    return SymbolicRegressor(
        **{"max_time": None, "max_iter": 20, "n_jobs": 1, "random_state": 0} | settings
    )


@parametrize_with_checks([regressor(max_iter=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_frames_awkward_names_are_plain_variables():
    names = ["N", "I", "gamma", "lambda", "exec", "x 1", "T (K)", "y"]
    frame = pd.DataFrame(RANDOM.uniform(1, 2, (100, 8)), columns=names)
    fit = regressor().fit(frame, frame.prod(axis=1))
    assert fit.formula_ == "N*I*gamma*lambda_*exec*x_1*T*y"
    assert list(fit.variables_.values()) == names
    assert fit.sympy() == sympy.Mul(*map(sympy.Symbol, fit.variables_))
    with pytest.raises(ValueError, match="feature names"):
        fit.predict(frame[names[::-1]])


@pytest.mark.parametrize(
    "law",
    [lambda a, b: np.cbrt(a) * b, lambda a, b: 1.7 / (a - 0.3) + b**2, lambda a, b: 0 * a + 4.2],
)
def test_predict_sympy_and_the_text_agree_on_fresh_rows(law):
    rows, fresh = RANDOM.uniform(-2, 2, (80, 2)), RANDOM.uniform(-5, 5, (50, 2))
    fit = pickle.loads(pickle.dumps(regressor().fit(rows, law(*rows.T))))
    columns = dict(zip(fit.variables_, fresh.T, strict=True))
    for values in (
        fit.predict(fresh),
        sympy.lambdify(sympy.symbols("x1 x2"), fit.sympy())(*fresh.T),
        evaluate(parse(fit.formula_, {"x1": "x1", "x2": "x2"}), columns, 50),
    ):
        np.testing.assert_allclose(values, law(*fresh.T), rtol=1e-8)


def test_no_operator_is_protected():
    x = np.linspace(1, 9, 30)[:, None]
    assert np.isnan(regressor().fit(x, np.log(x[:, 0])).predict([[-1.0], [0.0]])).all()


def test_a_pickle_holds_no_rows_and_still_exports_what_needs_none():
    rows, sigma = RANDOM.uniform(1, 3, (3000, 2)), RANDOM.uniform(0.1, 0.2, 3000)
    y = 3 * rows.prod(axis=1) + RANDOM.normal(0, sigma)
    steering = {"derive": ["r = x1*x2"], "where": "x1 < 2.5", "units": {"x1": "s", "y": "m"}}
    fit = SymbolicRegressor(formula="a*r + b*x1", max_time=0, **steering, random_state=0).fit(
        rows, y, sigma
    )
    pickled = pickle.dumps(fit)
    numbers = np.concatenate([*rows.T, rows.prod(axis=1), y, sigma, 1 / sigma])
    assert not any(number.tobytes() in pickled for number in numbers)
    assert len(pickled) < len(rows) * 2

    loaded = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert (loaded.predict(rows) == fit.predict(rows)).all() and loaded.sympy() == fit.sympy()
    for name, form in FORMATS.items():
        if form.needs_rows:
            with pytest.raises(SrtuiError, match="needs the training rows"):
                loaded.export(name)
        else:
            assert loaded.export(name) == fit.export(name)
    assert fit.export("predictions") == loaded.fit(rows, y, sigma).export("predictions")


def test_it_works_on_standard_input_and_no_process_imports_torch(torch_alarm):
    script = """
from srtui import SymbolicRegressor
rows = [[x] for x in range(12)]
print(SymbolicRegressor(max_time=60, n_jobs=2).fit(rows, [3*x*x + 1 for (x,) in rows]).sympy())
"""
    result = subprocess.run([sys.executable, "-"], input=script, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("3*x1**2 + 1\n", "")
    assert not torch_alarm.exists()


@pytest.mark.parametrize("sources", ["llm,search", "botfip"])
def test_on_the_command_line_only_botfip_or_a_model_imports_torch(sources, torch_alarm, tmp_path):
    (tmp_path / "data.csv").write_text(csv_text(noisy_power_law()))
    flags = ["--model", "none", "--sources", sources, "--iterations", "1", "--jobs", "1"]
    command = [sys.executable, "-m", "srtui", "fit", tmp_path / "data.csv", *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    assert torch_alarm.exists() == (sources == "botfip")
    assert result.stdout.startswith("y = ") or sources == "botfip"


def test_a_formula_alone_is_fitted_with_the_given_error_bars():
    x, y = np.arange(1.0, 7)[:, None], np.array([2.1, 3.9, 6.2, 7.8, 10.1, 30])
    sigma = np.array([1, 1, 1, 1, 1, 1e3])
    fit = SymbolicRegressor(formula="a*x1 + b; fix b=0", max_time=0).fit(x, y, sigma=sigma)
    slope = np.sum(x[:, 0] * y / sigma**2) / np.sum(x[:, 0] ** 2 / sigma**2)
    assert [candidate.values for candidate in fit.candidates_] == [
        pytest.approx({"a": slope, "b": 0})
    ]
    for bad in (-sigma, sigma * np.nan):
        with pytest.raises(ValueError, match="sigma must be"):
            fit.fit(x, y, sigma=bad)


def test_derived_inputs_conditions_and_templates_reach_predict_and_sympy():
    rows = RANDOM.uniform(1, 3, (120, 2))
    y = np.where(rows[:, 0] < 2.5, 3 * np.hypot(*rows.T) ** 3, 0)
    steering = {"derive": ["r = sqrt(x1**2 + x2**2)"], "where": "x1 < 2.5", "template": "a*?(r)"}
    fit = regressor(**steering, ban=["trig"], max_size=9).fit(rows, y)
    assert fit.formula_ == "3*r**3"
    assert fit.predict([[3, 4]]) == pytest.approx([375])
    assert fit.sympy().free_symbols == set(sympy.symbols("x1 x2"))
    assert "r^{3}" in fit.export("latex")


def test_botfip_joins_in():
    x = np.linspace(1, 3, 40)[:, None]
    fit = regressor(max_iter=0, botfip=True).fit(x, np.sin(x[:, 0]) + RANDOM.normal(0, 0.02, 40))
    assert {candidate.source for candidate in fit.candidates_} == {"botfip", "search"}


def test_a_model_joins_in(gguf_file):
    x = np.linspace(1, 3, 20)[:, None]
    fit = regressor(max_iter=0, model=gguf_file).fit(x, x[:, 0] ** 1.3 + RANDOM.normal(0, 0.02, 20))
    assert {candidate.source for candidate in fit.candidates_} == {"llm", "search"}


@pytest.mark.parametrize(
    ("settings", "error", "complaint"),
    [
        ({"max_time": -1}, ValueError, "max_time must be"),
        ({"max_iter": None}, ValueError, "cannot both be None"),
        ({"n_jobs": 0}, ValueError, "n_jobs must be"),
        ({"max_time": 0}, ValueError, "max_time must be"),
        ({"max_size": 2.5}, ValueError, "max_size must be"),
        ({"botfip": "absent.safetensors", "template": "z"}, SrtuiError, "needs a hole"),
        ({"loss": "huber"}, ValueError, "loss must be"),
        ({"loss": "relative"}, SrtuiError, "holds a zero"),
        ({"model": "absent.gguf"}, SrtuiError, "there is no file absent.gguf"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(settings, error, complaint):
    with pytest.raises(error, match=complaint):
        regressor(**settings).fit([[1], [2], [3], [4]], [0, 2.2, 5.1, 3.3])


def test_the_manuals_example_prints_what_it_says(capsys):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    example = page.partition("```python\n")[2].partition("```")[0]
    exec(example.replace("max_time=10", "max_time=90"), {})
    assert f"# {capsys.readouterr().out}" in example
