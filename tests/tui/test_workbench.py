"""Bringing what one knows, by keyboard, on a real run."""

from dataclasses import replace

import numpy as np
import pytest
from textual.widgets import Input

from srtui.tui.actions import ACTIONS
from srtui.tui.app import Heard
from tests.support import csv_text
from tests.tui.showing import showing, snapshot_of, until

X, K = np.tile(np.linspace(1, 6, 20), 2), np.repeat([1.0, 2.0], 20)
NOISE = np.random.default_rng(0).normal(0, 0.02, 40)
WAVES = csv_text({"k": K, "x [s]": X, "y [m]": 3 * np.sin(K * X) + NOISE})


async def enter(pilot, line):
    pilot.app.screen.query_one(Input).value = line
    await pilot.press("enter")


def forms(pilot):
    return [candidate.form for candidate in pilot.app.candidates.rows]


def test_no_two_actions_share_a_key():
    keys = [action.key for action in ACTIONS if action.key]
    assert len(keys) == len({*keys} - {"j", "k", "g", "G", "q", "up", "down"})


async def test_a_formula_is_completed_corrected_fitted_edited_and_taken_back(opened):
    async with opened() as pilot:
        await until(pilot, "Stopped")
        await pilot.press("n", *"a*sq", "tab", "x", "enter")
        await until(pilot, "a*sqrt(x ", "      ^", "a bracket is never closed")
        await pilot.press("end", ")", "enter")
        await until(pilot, "a*sqrt(x)  with  a = ", "user")
        await pilot.press("e")
        await until(pilot, "a*sqrt(x); a=")
        await enter(pilot, "a*x**n; 0<n<1.2")
        await until(pilot, "n = 1.2 (at its bound)")
        await pilot.press("u")
        await until(pilot, "Took back a*x**n")
        await pilot.press("u")
        await until(pilot, "Took back a*sqrt(x)")
        await pilot.press("u")
        await until(pilot, "nothing to undo")
        assert "user" not in {candidate.source for candidate in pilot.app.snapshot.shown}


async def test_rows_and_functions_are_limited_and_it_is_all_undone(opened):
    async with opened(WAVES) as pilot:
        await until(pilot, "Stopped")
        before = forms(pilot)
        await pilot.press("w")
        await until(pilot, "k: 1, 2", "x: 1 to 6")
        await enter(pilot, "kk == 1")
        await until(pilot, "kk == 1", "did you mean k?")
        await enter(pilot, "k == 1")
        await until(pilot, "where k == 1", "from x ", "20 rows + 20 left out", "stopped", "sin(x")
        await pilot.press("l", "enter")
        await enter(pilot, "trig")
        await until(pilot, "where k == 1 · no trig", "stopped")
        assert forms(pilot) and not any("sin(" in form or "cos(" in form for form in forms(pilot))
        await pilot.press("n")
        await enter(pilot, "a*sin(x)")
        await until(pilot, "▸★!", "user")  # exempt from the ban, and marked for its units
        await pilot.press("u", "u", "u")
        await until(pilot, "from k, x", "40 rows")
        assert forms(pilot) == before


async def test_a_column_is_derived_and_made_the_target(opened):
    async with opened() as pilot:
        await until(pilot, "Stopped")
        await pilot.press("d")
        await enter(pilot, "ratio = y/x")
        await until(pilot, "target y from x", "ratio = y/x")
        await pilot.press("t", "end", "enter")
        await until(pilot, "target ratio from x ", "c1*x**")


async def test_an_input_is_dropped_a_unit_typed_and_the_loss_chosen(opened):
    async with opened(WAVES) as pilot:
        await pilot.press("i")
        await until(pilot, "yes  k")
        await pilot.press("space")
        await until(pilot, "no   k")
        await pilot.press("enter")
        await until(pilot, "from x ")
        await pilot.press("U", "down", "enter")
        await enter(pilot, "fortnite")
        await until(pilot, "not a known unit")
        await enter(pilot, "ms")
        await until(pilot, "against x [ms]")
        await pilot.press("m", "end", "enter")
        await until(pilot, "uncertainty?")
        await pilot.press("home", "enter")
        await until(pilot, "weighted by k", "weighted RMS")


async def test_the_worst_row_is_left_out_and_the_palette_brings_it_back(opened):
    y = 2 * X[:20] + NOISE[:20] + 9 * (np.arange(20) == 6)
    async with opened(csv_text({"x": X[:20], "y": y})) as pilot:
        await until(pilot, "Stopped", "1 outlier")
        await pilot.press("o", "o")
        await until(pilot, "without row 7", "19 rows + 1 left out")
        await pilot.press("colon", *"bring")
        await until(pilot, "Use every row that o left out")
        await pilot.press("enter")
        await until(pilot, "· 20 rows")


async def test_a_remark_outlives_the_restart_that_its_key_causes():
    stopped = replace(snapshot_of({"x": X, "y": 2 * X}, "a*x"), state="spent")
    running = replace(stopped, state="running")
    async with showing(running) as pilot:
        for keys, stays in (((), False), (("s",), True)):
            pilot.app.post_message(Heard(stopped))
            await until(pilot, "Stopped: ")
            await pilot.press(*keys)
            pilot.app.post_message(Heard(running))
            text = await until(pilot, "space pause")
            assert "Stopped: " not in text and ("Sorted by" in text) == stays


async def test_a_template_is_filled(opened):
    async with opened() as pilot:
        await pilot.press("p")
        await enter(pilot, "a*x*?")
        await until(pilot, "template a*x*?", "stopped", "a*x*x**c")
        assert all(form.startswith("a*x") for form in forms(pilot))


async def test_the_list_is_sorted_and_filtered(opened):
    async with opened() as pilot:
        await until(pilot, "Stopped")
        await pilot.press("a", "s", "s")
        await until(pilot, "[by size]")
        sizes = [candidate.size for candidate in pilot.app.candidates.rows]
        assert sizes == sorted(sizes) and sizes[0] < sizes[-1]
        await pilot.press("slash")
        await enter(pilot, "search size<x")
        await until(pilot, "a size is a whole number")
        await enter(pilot, "accepted size<=5 ** !exp")
        await until(pilot, "only accepted", "✓ yes")
        assert forms(pilot) == ["c1*x**c2"]
        await pilot.press("slash")
        await enter(pilot, "llm user")
        await until(pilot, "No candidate passes the filter")


async def test_botfip_has_its_say_though_the_search_is_exact_first(opened):
    columns = {"x": X, "y": 3 * X**2}
    async with opened(csv_text(columns), (160, 48), sources=None, model="none") as pilot:
        await until(pilot, "the fit is exact", "% y(x)")


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_botfips_suggestions_are_plotted_and_judged_like_any_other(opened, size):
    async with opened(size=size, sources=("botfip", "search")) as pilot:
        await until(pilot, "Stopped", *["Botfip suggests (b)"] * (size[0] > 80))
        await pilot.press("b", "j", "j")
        await until(pilot, "Botfip suggests", "confidence", "% y(x)")
        chosen = pilot.app.selected
        assert chosen.suggestion and chosen is not pilot.app.snapshot.answer
        await pilot.press("a")
        await until(pilot, "✓ yes", "the answer · accepted")
        assert pilot.app.snapshot.answer.key == chosen.key
        await pilot.press("b")
        await until(pilot, "R² size source", "▸★")
