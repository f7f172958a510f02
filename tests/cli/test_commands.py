import csv
import json
import signal
import subprocess
import sys

import numpy as np
import pytest
import sympy

from tests.support import csv_text, noisy_power_law, wait_for

SRTUI = [sys.executable, "-m", "srtui"]
QUICK = "--model", "none", "--sources", "search", "--iterations", 0


@pytest.fixture(autouse=True)
def folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text(csv_text(noisy_power_law(rows=12)))


def srtui(*arguments):
    command = [*SRTUI, *map(str, arguments)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def report(*arguments):
    result = srtui("fit", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_each_printed_formula_gives_its_reported_error(tmp_path):
    random = np.random.default_rng(3)
    names = ["N", "lambda", "T (K)", "I"]
    inputs = random.uniform(1, 5, (4, 40)) * np.array([[1e20], [1e-9], [300], [1]])
    target = 1e-30 * inputs[0] / inputs[1] ** 1.2 * random.normal(1, 0.01, 40)
    columns = dict(zip(names, inputs, strict=True))
    (tmp_path / "data.csv").write_text(csv_text(columns | {"E": target}))
    found = report("data.csv", *QUICK, "--loss", "relative", "--formula", "cbrt(I - a)")
    assert found["variables"] == {"N": "N", "lambda_": "lambda", "T": "T (K)", "I": "I"}
    assert found["best"] == found["candidates"][0] and found["best"]["r2"] > 0.999
    symbols = {name: sympy.Symbol(name) for name in found["variables"]}
    for candidate in found["candidates"]:
        formula = sympy.lambdify(
            list(symbols.values()), sympy.sympify(candidate["formula"], symbols)
        )
        mse = np.mean((formula(*inputs) - target) ** 2)
        assert candidate["mse"] == pytest.approx(mse, rel=1e-6, abs=0)
        assert candidate["r2"] == pytest.approx(1 - mse / target.var(), rel=1e-6, abs=1e-9)


def test_a_users_formula_is_fitted_as_written_and_alone():
    found = report("data.csv", "--formula", "y = 2*pi*k*x^n", "--start", "n=2", "--time", 0)
    (only,) = found["candidates"]
    assert (only["skeleton"], only["source"], only["verdict"]) == ("2*pi*k*x**n", "user", None)
    k, n = only["constants"]
    assert k["name"] == "k" and abs(n["value"] - 1.7) < 3 * n["stderr"] < 0.1


def test_a_beaten_formula_is_printed_and_a_mistyped_model_is_not_kept(tmp_path):
    report("data.csv", *QUICK, "--session", "work.json")
    printed = srtui(
        "fit", "work.json", "--formula", "k*x + b", "--model", "typo.gguf", "--iterations", 0
    ).stdout
    assert "as k*x + b" in printed.partition("Your formula:")[2]
    assert json.loads((tmp_path / "work.json").read_text())["settings"]["model"] == "none"


def test_export_prints_the_same_report_and_sessions_lists_it(tmp_path):
    found = report("data.csv", "--sources", "search", "--iterations", 0, "--session", "work.json")
    assert json.loads(srtui("export", "work.json", "--to", "json").stdout) == found
    default = report("data.csv", *QUICK)["session"]
    listed = srtui("sessions").stdout.splitlines()
    assert listed[::3] == [default, str(tmp_path / "work.json")] and "y = 2." in listed[2]


def test_without_a_terminal_the_app_acts_as_fit_and_survives_a_bad_model():
    result = srtui("data.csv", "--model", "absent.gguf", "--iterations", 0)
    assert result.returncode == 0 and result.stdout.startswith("y = 2.")
    assert "The language model is unavailable: there is no file absent.gguf" in result.stderr
    assert "Resume with: srtui " in result.stderr
    alone = srtui("data.csv", "--model", "absent.gguf", "--sources", "llm")
    assert (alone.returncode, alone.stdout) == (1, "")


@pytest.mark.parametrize("backend", ["model_folder", "gguf_file"])
def test_a_real_model_finds_a_good_fit_and_resumes(backend, request):
    model = request.getfixturevalue(backend)
    options = "--sources", "llm", "--model", model, "--iterations", 1, "--session", "work.json"
    first = report("data.csv", *options)
    assert {candidate["source"] for candidate in first["candidates"]} == {"llm"}
    assert first["best"]["r2"] > 0.99
    later = report("work.json", "--iterations", 1)
    forms = [{c["skeleton"] for c in found["candidates"]} for found in (first, later)]
    assert forms[0] < forms[1]


def test_one_source_with_a_seed_repeats_exactly(gguf_file):
    options = "data.csv", "--sources", "llm", "--model", gguf_file, "--iterations", 2, "--seed", 4
    assert report(*options)["candidates"] == report(*options)["candidates"]


def test_the_search_on_several_cores_repeats_exactly():
    options = "data.csv", "--sources", "search", "--iterations", 3, "--jobs", 3, "--seed", 4
    first = report(*options)
    assert first["candidates"] == report(*options)["candidates"]
    sizes = [first["candidates"][place]["size"] for place in first["front"]]
    assert len(sizes) > 2 and sizes == sorted(set(sizes))


def test_botfip_alone_finds_a_law_and_its_suggestions_are_saved(tmp_path):
    t = np.linspace(0, 4e-3, 60)
    y = 9 * np.exp(-t / 1.1e-3) + np.random.default_rng(0).normal(0, 0.03, 60)
    (tmp_path / "data.csv").write_text(csv_text({"t": t, "y": y}))
    found = report("data.csv", "--sources", "botfip", "--session", "work.json")
    assert found["best"]["skeleton"] == "c1*exp(c2*t)"
    assert {candidate["source"] for candidate in found["candidates"]} == {"botfip"}
    saved = json.loads((tmp_path / "work.json").read_text())["studies"][0]["candidates"]
    assert saved[0]["suggestion"]["inputs"] == ["t"] and saved[0]["suggestion"]["confidence"] > 0.01
    assert report("work.json")["candidates"] == found["candidates"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--botfip", "data.csv"], "Botfip is unavailable: cannot load Botfip from"),
        (["--leave-out", "1,2,3,4,5"], "Botfip needs 8 rows, and there are 7."),
    ],
)
def test_the_search_goes_on_where_botfip_cannot(arguments, complaint):
    result = srtui("fit", "data.csv", "--model", "none", "--iterations", 0, *arguments)
    assert result.returncode == 0 and result.stdout.startswith("y = ")
    assert complaint in result.stderr


def test_what_the_user_knows_is_saved_resumed_and_used_to_predict(tmp_path):
    x, k = np.tile(np.arange(1.0, 11), 2), np.repeat([1, 2], 10)
    y = np.where(x == 4, 87, 3 * k / x + 0.5)
    (tmp_path / "data.csv").write_text(csv_text({"k": k, "x": x, "y": y}))
    known = "--derive", "u = 1/x", "--where", "k == 2", "--leave-out", 14, "--drop", "x"
    units = "--units", "u=1/s,y=m", "--consistent-units", "--ban", "trig", "--max-size", 9
    formula = "--formula", "a*u + b; a>0, fix b=0.5", "--time", 0
    found = report("data.csv", *known, *units, *formula, "--session", "work.json")
    assert (found["variables"], found["rows"], found["best"]["r2"]) == ({"u": "u"}, 9, 1)
    again = srtui("fit", "work.json", "--time", 0)
    assert "a = 6" in again.stdout and "m·s" in again.stdout and "0.5 m (fixed)" in again.stdout
    assert "where k == 2; without row 14; no trig; size at most 9" in again.stderr

    (tmp_path / "new.csv").write_text("x,k\n2,2\n3,1\n30,2\n")
    rows = list(csv.DictReader(srtui("predict", "work.json", "new.csv").stdout.splitlines()))
    assert [float(row["prediction"]) for row in rows] == pytest.approx([3.5, 2.5, 0.7])
    assert [row["outside_range"] for row in rows] == ["false", "true", "true"]
    assert "# u (1/s) = 1/x" in srtui("export", "work.json", "--to", "numpy").stdout
    lifted = report("work.json", "--where", "", "--time", 0)
    assert (lifted["rows"], lifted["best"]["source"]) == (19, "user") and lifted["best"]["r2"] < 1


def test_a_constant_may_share_its_name_with_a_later_column_and_a_target_keeps_its_terms():
    now = "--time", 0, "--session", "work.json"
    report("data.csv", "--formula", "a*x + b", "--leave-out", 2, *now)
    report("data.csv", "--derive", "b = x**3", *now)
    assert report("data.csv", "--target", "b", "--formula", "k*y", *now)["rows"] == 12
    found = report("data.csv", "--target", "y", *now)
    assert (found["rows"], [c["name"] for c in found["best"]["constants"]]) == (11, ["a", "b"])


def test_an_interrupt_still_saves_and_prints(gguf_file, tmp_path):
    command = [*SRTUI, "fit", "data.csv", "--model", gguf_file, "--session", "work.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        wait_for((tmp_path / "work.json").exists)
        process.send_signal(signal.SIGTERM)
        assert process.communicate()[0].startswith("y = ")
    assert process.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("content", "arguments", "complaint"),
    [
        (None, ["fit", "absent.csv"], "cannot read absent.csv: No such file"),
        (None, ["absent.json"], "cannot read absent.json"),
        ("", ["fit", "bad.csv"], "bad.csv: the file is empty"),
        ("a,b\nx,y\n", ["bad.csv"], "no column holds numbers"),
        ("a,b\nx,1\ny,2\nz,3\n", ["bad.csv"], "needs a column of numbers besides 'b'"),
        ("a,b\n1,1\n2,\n3,\n", ["bad.csv"], "has 1 row with a number in every column"),
        ("a,\x1b[2Jb\n1,1\n2,2\n", ["bad.csv", "--target", "q"], r"it has a, \x1b[2Jb"),
        (None, ["data.csv", "--target", "yy"], "no column 'yy'; did you mean 'y'?"),
        (None, ["data.csv", "--formula", "a*y"], "uses 'y', which is the target"),
        (None, ["data.csv", "--formula", "a*(x"], "never closed at character 3"),
        (None, ["data.csv", "--formula", "a*x", "--start", "b=1"], "'b' has a starting value"),
        (None, ["data.csv", "--sources", "llm", "--model", "none"], "no source is left"),
        (None, ["data.csv", "--where", "x >"], "found the end at character 4"),
        (None, ["data.csv", "--units", "x"], "not of the form t=s"),
        (None, ["data.csv", "--consistent-units"], "no column in use has one"),
        (None, ["data.csv", "--leave-out", "0"], "--leave-out"),
        (None, ["data.csv", "--template", "a*?", "--sources", "botfip"], "only the search"),
        (None, ["data.csv", "--sources", "oracle"], "'oracle' is not one of"),
        (None, ["data.csv", "--time", "nan"], "not a finite number"),
        (None, ["data.csv", "--session", "data.csv"], "must end in .json"),
        (None, ["data.csv", "--session", "no/folder.json"], "cannot save to no/folder.json"),
        ('{"format": "srtui-session", "ver', ["bad.json"], "bad.json is damaged"),
        ('{"mine": 1}', ["data.csv", "--session", "bad.json"], "not a session file"),
        (None, ["export", "data.csv", "--to", "json"], "data.csv is not a session file"),
        (None, ["data.csv", "--formula", "a*X^b"], "uses none of the inputs (x)"),
        (None, ["data.csv", "--formula", "a*e^(b*x)"], "write exp("),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(tmp_path, content, arguments, complaint):
    if content is not None:
        (tmp_path / next(a for a in arguments if a.startswith("bad."))).write_text(content)

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    result = srtui(*arguments)
    assert result.returncode != 0 and result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert complaint in line
    assert files() == before


def test_a_session_on_other_data_is_not_overwritten(tmp_path):
    report("data.csv", *QUICK, "--session", "work.json")
    saved = (tmp_path / "work.json").read_bytes()
    (tmp_path / "data.csv").write_text(csv_text(noisy_power_law(rows=13)))
    assert "holds work on other data" in srtui("data.csv", "--session", "work.json").stderr
    assert (tmp_path / "work.json").read_bytes() == saved


def test_the_apps_own_process_imports_nothing_slow():
    code = "import sys, srtui.app_command; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    slow = {"torch", "numba", "sympy", "scipy", "transformers", "sklearn", "pint", "matplotlib"}
    assert not slow & set(imported)


def test_a_curve_that_fits_as_well_as_the_answer_is_named(tmp_path):
    x = np.linspace(1, 1.5, 12)
    y = 3 * x**2 + np.random.default_rng(0).normal(0, 0.4, 12)
    (tmp_path / "data.csv").write_text(csv_text({"x": x, "y": y}))
    assert (
        "about as likely: " in srtui("fit", "data.csv", "--model", "none", "--iterations", 4).stdout
    )
