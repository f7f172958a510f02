import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srtui.engine.run.work import Study
from srtui.tui.axes import axis_for
from srtui.tui.scene import Look, Scene
from srtui.tui.status import error_over_time
from srtui.tui.views import fit_chart
from tests.support import candidate_of, problem_of

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def drawn(chart):
    return [line.plain for line in chart.draw(70, 24, chart.gutter(24))]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0, 10], ["0", "5", "10"]),
        ([1e40, 3e40], ["1e40", "2e40", "3e40"]),
        ([-2.1e-30, 2.1e-30], ["-2e-30", "0", "2e-30"]),
        ([1e-3, 1, 1e6], ["0.001", "1", "1000", "1e6"]),
        ([1e9 + 1, 1e9 + 3], ["1000000001", "1000000002", "1000000003"]),
    ],
)
def test_ticks_read_well_at_any_magnitude(values, labels):
    assert list(axis_for(np.array(values, float)).ticks(4).values()) == labels


@pytest.mark.parametrize(
    ("values", "labels"), [([2, 8], ["2", "4", "6", "8"]), ([0, 2, 50], ["3", "10", "30"])]
)
def test_a_short_log_axis_has_ticks_between_the_powers_of_ten(values, labels):
    assert list(axis_for(np.array(values, float), is_log=True).ticks(4).values()) == labels


@given(st.lists(FINITE, min_size=1, max_size=5), st.integers(0, 12), st.none() | st.booleans())
def test_any_values_get_distinct_ticks_inside_the_frame(values, most, is_log):
    ticks = axis_for(np.array(values), is_log).ticks(most)
    assert len(set(ticks.values())) == len(ticks) >= 2
    assert all(-0.01 <= place <= 1.01 for place in ticks)


def test_no_line_is_drawn_across_a_pole():
    x = np.array([0, 1, 2, 2.5, 3.5, 4, 5, 6])
    problem = problem_of({"x": x, "y": 1 / (x - 3)})
    lines = drawn(fit_chart(Scene(problem, candidate_of(problem, "c/(x + c)"), Look())))
    middle = next(line for line in lines if line.lstrip().startswith("0┤"))
    assert middle[-45:-25].strip() == "║"
    assert sum("\u2800" < cell <= "\u28ff" for line in lines for cell in line) > 40


@pytest.mark.parametrize("height", [6, 10, 15, 29])
def test_every_point_is_drawn_where_it_belongs_at_any_size(height):
    problem = problem_of({"x": [0, 5, 10], "y": [1000, 500, 0]})
    chart = fit_chart(Scene(problem, candidate_of(problem, "c*x + c"), Look()))
    for width in range(20, 120, 7):
        lines = [line.plain for line in chart.draw(width, height, chart.gutter(height))]
        assert "".join(lines).count("●") == 3
        assert "●" in next(line for line in lines if " 0┤" in line)


def test_down_weighted_rows_are_marked():
    problem = problem_of({"x": [1, 2, 3, 4], "y": [1, 2, 9, 4], "y_err": [0.1, 0.1, 2, 0.1]})
    _, legend, *lines = drawn(fit_chart(Scene(problem, None, Look())))
    assert "○ down-weighted" in legend
    assert ("".join(lines).count("○"), "".join(lines).count("●")) == (1, 3)


def test_the_error_over_time_falls_with_the_error():
    study = Study(seconds=11, history=((1, 1e7), (4, 1e3), (9, 1)))
    assert error_over_time(study, 6) == "██▄▄▁▁"
