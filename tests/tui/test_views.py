from dataclasses import replace

import numpy as np
import pytest

from srtui.engine.formula.parse import parse
from srtui.engine.problem import pose
from srtui.tui.axes import Axis
from srtui.tui.marks import Band, Bins, ErrorBars, Frame
from srtui.tui.poles import poles
from srtui.tui.scene import Look, Scene
from srtui.tui.viewing import VIEWING
from srtui.tui.views import fit_chart, histogram
from tests.support import noisy_power_law
from tests.tui.showing import screen, showing, snapshot_of, until


def three_inputs(rows=60):
    random = np.random.default_rng(0)
    u, v, w = random.uniform(1, 3, (3, rows))
    return {"u": u, "v": v, "w": w, "y": 2 * u * v + w + random.normal(0, 0.05, rows)}


def chart_of(snapshot, make=fit_chart, **look):
    return make(Scene(snapshot.problem, snapshot.answer, Look(**look)))


def mark_of(chart, key):
    return next(mark for mark in chart.marks if mark.key == key)


@pytest.mark.parametrize(
    ("formula", "places"),
    [
        ("1/(x - 3)", [3]),
        ("1/(x - 3)**2 + 1/(x - 3)", [3]),
        ("x + 1e-6/(x - 2.34567)", [2.34567]),
        ("(x**2 - 5*x + 4)**-1", [1, 4]),
        ("1/(x - k)", [2.5]),
        ("tan(x)", [np.pi / 2, 3 * np.pi / 2]),
        ("1/sqrt(x - 1)", [1]),
        ("log(x)", [0]),
        ("sin(x)/x", []),
        ("(1 - cos(x))/x**2", []),
        ("1/(x**2 + 0.001)", []),
        ("x**0.3 + exp(5*x)", []),
    ],
)
def test_poles_are_found_however_narrow_and_false_ones_are_not(formula, places):
    found = poles(parse(formula, {"x": "x", "k": "k"}), "x", {"k": 2.5}, Axis(-1.03, 6.1))
    assert found == pytest.approx(places, abs=1e-6)


def test_spans_cover_the_cells_that_they_cross():
    frame = Frame(Axis(0, 2), Axis(0, 4), columns=2, rows=4)
    span = np.array([[0.5], [0.6], [3.4]])

    def left(mark):
        return "".join(chr(cell or 32) for cell in mark.cells(frame)[:, 0])

    assert left(ErrorBars(*span)) == "╷││╵"
    assert left(Band(*span)) == " ░░ "
    assert left(Bins(np.array([2.5, 0]))) == " ▄██"


def test_the_band_of_a_line_is_the_textbook_one():
    data = noisy_power_law(200)
    band = mark_of(chart_of(snapshot_of(data, "a*x + b", loss="plain")), "░")
    x, y = data["x"], data["y"]
    scatter = np.std(y - np.polyval(np.polyfit(x, y, 1), x), ddof=2)
    error = scatter * np.sqrt(1 / 200 + (band.x - x.mean()) ** 2 / (200 * x.var()))
    assert (band.high - band.low) / 2 == pytest.approx(1.96 * error, rel=0.01)


def test_on_a_slice_each_row_keeps_its_residual():
    data = three_inputs()
    snapshot = snapshot_of(data, "a*u*v + b*w", loss="plain")
    rows = mark_of(chart_of(snapshot, view="slice", along=1, held=7), "●")
    a, b = snapshot.answer.values.values()
    residuals = data["y"] - a * data["u"] * data["v"] - b * data["w"]
    expected = a * data["u"][7] * data["v"] + b * data["w"][7] + residuals
    assert rows.y == pytest.approx(expected[np.argsort(data["v"])])


def test_the_histogram_counts_every_row_and_not_only_those_drawn():
    chart = chart_of(snapshot_of(noisy_power_law(3000), "a*x^b", loss="plain"), histogram)
    assert chart.marks[0].counts.sum() == 3000


async def test_each_view_says_what_it_shows():
    async with showing(snapshot_of(three_inputs(), "a*u*v + b*w", "a*u")) as pilot:
        await until(pilot, "predicted against observed y", "residual against predicted")
        for key, *wanted in (
            ("v", "against size", "◆ selected"),
            ("v", "residual against u", "histogram of residual"),
            ("h", "residual against v"),
            ("v", "slice: y against v", "rows adjusted by the fit to u = ", "(median)"),
            ("Y", "slice: y (log) against v"),
            ("+", "against v, zoomed"),
            ("]", "against v, zoomed"),
            ("-", "against v, past the data", "┊ data ends"),
            ("0", "slice: y against v  "),
            ("c", "× pinned, error"),
            ("j", "× pinned  ⠒ fit"),
        ):
            await pilot.press(key)
            await until(pilot, *wanted)


async def test_a_key_that_cannot_apply_says_why():
    data = noisy_power_law()
    async with showing(snapshot_of(data | {"x": -data["x"]}, "a*x^2")) as pilot:
        for keys, why in (
            (["h"], "x is the only input"),
            (["X"], "x is never above zero"),
            (["V", "Y"], "Residuals have both signs"),
            (["right", "left"], "first row in view"),
        ):
            await pilot.press(*keys)
            await until(pilot, why)


async def test_the_worst_row_of_a_large_table_is_picked_by_its_place_in_the_table():
    data = noisy_power_law(5000)
    data["y"][:3] = np.nan
    data["y"][[1234, 4321]] += 9, -6
    async with showing(snapshot_of(data, "a*x^b")) as pilot:
        plots = pilot.app.plots
        assert plots.picked_row is None
        plots.pick_worst()
        assert plots.picked_row == 1234
        await until(pilot, f"◆ row 1,235: x = {data['x'][1234]:.6g}")
        await pilot.press("W")
        assert plots.picked_row == 4321
        await pilot.press("+", "+", "+", "right")
        assert plots.picked_row == 4322


async def test_the_picked_row_outlives_a_change_of_rows_unless_it_is_left_out():
    data = noisy_power_law()
    async with showing(snapshot_of(data, "a*x^b")) as pilot:
        await pilot.press("right", "right", "right")
        for left_out, picked in ((0, 2), (2, None)):
            data["y"][left_out] = np.nan
            snapshot = snapshot_of(data, "a*x^b")
            pilot.app.plots.show(snapshot.problem, snapshot.answer, snapshot.front)
            assert pilot.app.plots.picked_row == picked


async def test_the_plots_outlive_a_filter_that_drops_their_input_and_a_shorter_table():
    data = three_inputs() | {"w": np.tile([1.0, 2.0], 30)}
    whole, shorter = snapshot_of(data, "a*u*v"), snapshot_of(three_inputs(10), "a*u*v")
    steady = pose(whole.work.table, replace(whole.problem.aim, where="w == 1"))
    async with showing(whole) as pilot:
        plots = pilot.app.plots
        await pilot.press("h", "h", "h")
        await until(pilot, "slice: y against w")
        plots.show(steady, whole.answer, [])
        await until(pilot, "slice: y against u")
        plots.show(whole.problem, whole.answer, [])
        while (plots.picked_row or 0) < 10:
            await pilot.press("right")
        plots.show(shorter.problem, shorter.answer, [])
        assert plots.picked_row is None


async def test_large_plots_keep_the_cursor_in_sight_and_give_the_detail_back():
    async with showing(snapshot_of(noisy_power_law(), "a*x^b", "k*x")) as pilot:
        await pilot.press("z", "j")
        await until(pilot, "▸ ")
        assert pilot.app.plots.size.height > 14
        await pilot.press("z")
        assert "k*x  with" in await until(pilot, "2 of 2")


ODD_TABLES = {
    "no fit": (noisy_power_law(), ()),
    "constant": ({"x": [1, 1, 1, 2], "y": [5, 5, 5, 5]}, ("a", "5")),
    "vast": ({"x": [1e-300, 1, 1e150, 1e300], "y": [-1e150, 0, 1, 1e150]}, ("a", "a*log(x)")),
    "weighted": (three_inputs(200) | {"y_err": np.full(200, 0.1)}, ("a*b*u", "log(u*v - 1)*a")),
}


@pytest.mark.parametrize("name", ODD_TABLES)
@pytest.mark.parametrize("size", [(80, 24), (160, 48), (30, 9)])
@pytest.mark.filterwarnings("error::RuntimeWarning")
async def test_no_run_of_actions_breaks_the_plots(name, size):
    columns, formulas = ODD_TABLES[name]
    snapshot, random = snapshot_of(columns, *formulas), np.random.default_rng(size)
    actions = [action for action in VIEWING if action.key not in ("z", "0")]
    async with showing(snapshot, size) as pilot:
        app = pilot.app
        for _ in range(60):
            actions[random.integers(len(actions))].run(app)
            app.candidates.action_move(random.choice([-1, 0, 1]))
            assert len(app.plots.lines) == app.plots.size.height
            assert all(line.cell_len <= app.plots.size.width for line in app.plots.lines)
        assert "nan" not in screen(app)
