import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from srtui.models.botfip.pictures import LEVELS_PER_UNIT, grid_picture, grid_points
from srtui.models.botfip.row_pictures import PANELS, row_picture
from srtui.models.botfip.telling import most_telling

RANDOM = np.random.default_rng(0)


def panels(picture):
    return picture.pixels.reshape(PANELS, -1) / LEVELS_PER_UNIT


def test_each_scale_is_normalised_and_undefined_points_are_masked():
    points = grid_points(2, 16, [0.1, 1, 10])
    with np.errstate(invalid="ignore"):
        pixels = grid_picture(np.log(points[0]) + points[1], 2, 16).pixels / LEVELS_PER_UNIT
    assert pixels.shape == (6, 16, 16)
    for plane, mask in zip(pixels[:3], pixels[3:], strict=True):
        assert mask.sum(axis=0).tolist() == [0] * 8 + [16] * 8
        assert not plane[:, :8].any()
        assert (plane[:, 8:].mean(), plane[:, 8:].std()) == pytest.approx((0, 1), abs=0.01)


@pytest.mark.parametrize("inputs", [1, 2])
def test_a_picture_of_rows_is_the_same_in_any_units_and_order(inputs):
    x = RANDOM.uniform(1, 5, (inputs, 200))
    y = np.exp(-x[0]) * x[-1] + RANDOM.normal(0, 0.01, 200)
    first, order = row_picture(x, y), RANDOM.permutation(200)
    second = row_picture(x[:, order] * np.array([[1e-30], [7e22]])[:inputs], -3e150 * y[order])
    assert np.abs(first.pixels.astype(int) - second.pixels).max() <= 1
    assert first.caption == pytest.approx(second.caption, abs=0.01)


def test_the_first_panel_is_the_curve_and_the_mask_shows_the_gap():
    x = np.concatenate([np.linspace(0, 3, 60), np.linspace(7, 10, 60)])
    y = np.exp(x / 4)
    drawn, along = panels(row_picture(x[None], y)), np.linspace(0, 10, 256)
    assert not drawn[:, (along > 4) & (along < 6)].any()
    seen = (along < 3) | (along > 7)
    assert drawn[-1, seen].all()
    assert drawn[0, seen] == pytest.approx((np.exp(along[seen] / 4) - y.mean()) / y.std(), abs=0.04)


@settings(max_examples=60)
@given(st.integers(1, 2), st.integers(2, 30), st.integers(2, 9), st.integers(0, 2**32 - 1))
def test_few_rows_on_few_levels_still_give_a_picture(inputs, rows, levels, seed):
    columns = np.random.default_rng(seed).integers(0, levels, (inputs + 1, rows)) ** 9.0
    if np.ptp(columns, axis=1).all():
        with np.errstate(all="raise", under="ignore"):
            picture = row_picture(columns[:-1], columns[-1])
        assert np.isfinite(picture.caption).all()
        assert picture.pixels.any()


def test_the_most_telling_inputs():
    columns = dict(zip("abcdef", RANDOM.uniform(-2, 2, (6, 300)), strict=True)) | {
        "g": np.ones(300)
    }
    noise = RANDOM.normal(0, 0.1, 300)
    assert most_telling(columns, columns["b"] * columns["e"] + noise)[0].inputs == ("b", "e")
    assert most_telling(columns, np.cos(columns["d"]) + noise)[0].inputs == ("d",)
    assert not most_telling(columns, noise)[0].is_clear
