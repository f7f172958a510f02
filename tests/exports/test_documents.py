"""Tables, figures and the HTML report."""

import base64
import csv
import io
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
import sympy
from bs4 import BeautifulSoup
from scipy import stats

from srtui.engine.errors import SrtuiError
from srtui.sessions.exports.exporter import export
from srtui.sessions.exports.figure import fit_figure
from srtui.sessions.exports.result import Result
from srtui.sessions.exports.tables import covariance_csv
from tests.exports.fits import HOSTILE, fitted, named, stated, straight_line


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def numbers(rows, name):
    return np.array([float(row[name]) for row in rows])


@pytest.fixture(scope="module")
def line():
    return fitted(straight_line(200), "a*t + b", "-a*t", "a", loss="plain")


def test_the_covariance_is_that_of_a_textbook_line(line):
    x, y = straight_line(200).values()
    rows = rows_of(export(*line, "covariance"))
    assert [row["constant"] for row in rows] == ["a", "b"]
    expected = np.polyfit(x, y, 1, cov=True)[1]
    np.testing.assert_allclose([numbers(rows, "a"), numbers(rows, "b")], expected, 1e-6)


def test_an_undetermined_constant_has_blank_cells(line):
    result = Result(*line)
    result.uncertainty.__dict__["covariance"] = np.array([[4, np.nan], [np.nan, np.nan]])
    assert covariance_csv(result) == "constant,a,b\na,4.0,\nb,,\n"


def test_predictions_have_residuals_and_the_band(line):
    x, y = straight_line(200).values()
    rows = rows_of(export(*line, "predictions"))
    (slope, offset), covariance = np.polyfit(x, y, 1, cov=True)
    spread = np.sqrt(covariance[0, 0] * x**2 + 2 * covariance[0, 1] * x + covariance[1, 1])
    predicted = numbers(rows, "prediction")
    assert numbers(rows, "d (m)").tolist() == y.tolist()
    np.testing.assert_allclose(predicted, slope * x + offset, 1e-7)
    np.testing.assert_allclose(numbers(rows, "residual"), y - predicted)
    for reach in (numbers(rows, "upper_95") - predicted, predicted - numbers(rows, "lower_95")):
        np.testing.assert_allclose(reach, stats.t.ppf(0.975, 198) * spread, 0.01)


def test_predictions_number_the_rows_and_keep_our_headers():
    fit = stated("2*prediction", {"prediction": [1, np.nan, 3, 4]})
    rows = rows_of(export(*fit, "predictions"))
    found = [(row["row"], row["prediction_2"], row["prediction"]) for row in rows]
    assert found == [("1", "1.0", "2.0"), ("3", "3.0", "6.0"), ("4", "4.0", "8.0")]


def test_each_listed_formula_gives_its_error_and_is_not_live(line):
    x, y = straight_line(200).values()
    rows = rows_of(export(line[0], None, "candidates"))
    assert [row["rank"] for row in rows] == ["1", "2", "3"]
    for row in rows:
        assert row["formula"][0] != "-" and row["skeleton"][0] != "-"
        predicted = sympy.lambdify("t", sympy.sympify(row["formula"]))(x)
        assert np.sqrt(np.mean((predicted - y) ** 2)) == pytest.approx(float(row["rms"]))


@pytest.mark.parametrize("header", [*HOSTILE, "+1", "-x", "@a", " =1", "a;=1"])
def test_no_header_is_live_in_a_spreadsheet(header):
    text = export(*named(header), "predictions")
    assert len(text.splitlines()) == 4 and "\x1b" not in text
    for delimiter in ",;":
        for cell in next(csv.reader(io.StringIO(text), delimiter=delimiter)):
            assert not cell.strip().startswith(tuple("=+-@"))


def test_a_figure_shows_bars_the_curve_its_band_and_residuals():
    x, y = straight_line().values()
    fit = fitted({"t (s)": x, "d (m)": y, "d_err (m)": np.full(12, 0.4)}, "a*t + b")
    main, lower = fit_figure(Result(*fit)).axes
    lines = {line.get_label(): line for line in main.lines}
    assert lines["Data ± σ"].get_ydata().tolist() == y.tolist()
    grid, curve = lines["Fit"].get_data()
    np.testing.assert_allclose(curve, np.polyval(np.polyfit(x, y, 1), grid), atol=1e-6)
    bars, band = main.collections
    np.testing.assert_allclose([np.ptp(bar[:, 1]) for bar in bars.get_segments()], 0.8)
    assert band.get_label() == "95% confidence band"
    residuals = (y - np.polyval(np.polyfit(x, y, 1), x)) / 0.4
    np.testing.assert_allclose(lower.lines[0].get_ydata(), residuals, atol=1e-5)
    assert (main.get_ylabel(), lower.get_xlabel(), main.get_xscale()) == (
        "$d$ (m)",
        "$t$ (s)",
        "linear",
    )


def test_the_layout_follows_the_inputs():
    wide, levels = np.geomspace(1, 1e6, 24), np.tile([1, 2, 3], 8)
    inputs = {"x": wide, "k": levels, "z": np.arange(24)}

    def axes(text):
        return fit_figure(Result(*stated(text, inputs))).axes

    assert [panel.get_xscale() for panel in axes("log(x)")] == ["log", "log"]
    labels = [line.get_label() for line in axes("k*z")[0].lines]
    assert {"$k$ = 1", "$k$ = 2", "$k$ = 3"} <= set(labels)
    assert [panel.get_xlabel() for panel in axes("x*z*k")] == ["Predicted $y$", "$x$", "$k$", "$z$"]


def test_no_line_is_drawn_through_a_pole():
    main = fit_figure(Result(*stated("1/(x - 2.5001)", {"x": [1, 2, 3, 4]}))).axes[0]
    x, y = main.lines[-1].get_data()
    (gap,) = np.flatnonzero(np.isnan(y))
    assert x[gap - 1] < 2.5001 < x[gap + 1] and max(np.abs(main.get_ylim())) < 5


def test_pictures_are_of_their_kind_whatever_the_users_settings(line):
    with matplotlib.rc_context({"text.usetex": True}):
        assert export(*line, "png").startswith(b"\x89PNG")
        pdf = export(*line, "pdf")
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf


def test_a_formula_too_deep_for_a_title_still_has_a_figure():
    text = "sqrt(" * 35 + "x" + ")" * 35
    assert "<svg" in export(*stated(text, {"x": [1, 2, 3]}), "svg")


def test_the_report_is_whole_in_itself(line):
    page = BeautifulSoup(export(*line, "html"), "html.parser")
    words = " ".join(page.get_text(" ").split())
    correlation = f"{Result(*line).uncertainty.correlations[0, 1]:.3f}"
    for part in ("a = -2.0", "±", correlation, "assume that this form", "200 rows", "(this one)"):
        assert part in words
    assert len(page("math")) == 2 + len(line[0].front)
    assert [image["src"][:5] for image in page("img")] == ["data:", "data:"]
    assert "http" not in str(page).replace("http-equiv", "")


def test_names_stay_text_in_the_report_and_its_figure():
    snapshot, candidate = named("".join(HOSTILE[4:]) + "--><script>")
    page = BeautifulSoup(export(snapshot, candidate, "html"), "html.parser")
    assert not page("script") and HOSTILE[4] in page.h1.string
    for image in page("img"):
        drawing = ElementTree.fromstring(base64.b64decode(image["src"].partition(",")[2]))
        assert not any("script" in element.tag for element in drawing.iter())


@pytest.mark.parametrize("header", [r"$\bad$", r"\$x^$", "$", "温度 100% #"])
def test_a_label_is_never_read_as_mathematics(header):
    figure = fit_figure(Result(*named(header)))
    label = figure.axes[1].xaxis.label
    assert label._preprocess_math(label.get_text()) == (header, False)


def test_units_of_constants_reach_code_and_the_report(line, monkeypatch):
    monkeypatch.setattr(Result, "units", {"a": "m/s", "b": None})
    assert all("m/s" in export(*line, form) for form in ("numpy", "c", "html"))


def test_what_cannot_be_exported_is_refused(line):
    with pytest.raises(SrtuiError, match="no formula"):
        export(replace(line[0], answer=None), None, "latex")
    with pytest.raises(SrtuiError, match="'gif' is not one of"):
        export(*line, "gif")
    with pytest.raises(SrtuiError, match="too large to draw"):
        export(*stated("1/x", {"x": [1, 2, 1.7e308]}), "png")
