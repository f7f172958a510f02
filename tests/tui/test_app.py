"""The app under Textual's pilot, on a real run of the search's first round."""

from contextlib import asynccontextmanager

import numpy as np
import pytest

from srtui.engine.run import events
from srtui.engine.run.budget import Budget
from srtui.engine.run.loop import Run
from srtui.engine.run.work import Work
from srtui.tui.app import SrtuiApp
from srtui.tui.candidates import Candidates
from tests.support import (
    csv_text,
    noisy_power_law,
    problem_of,
    scripted_plan,
    table_of,
)
from tests.tui.showing import LAW, until


@asynccontextmanager
async def scripted(*lines):
    columns = noisy_power_law()
    run = Run(Work(table_of(columns), problem_of(columns).aim), [scripted_plan(*lines)], Budget())
    app = SrtuiApp(run.latest, lambda _, listener: run.start(listener) or run)
    try:
        async with app.run_test(size=(80, 24)) as pilot:
            yield pilot
    finally:
        run.stop()


def selected(pilot):
    return pilot.app.query_one(Candidates).selected.form


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_the_screen_shows_data_fit_and_constants(opened, size):
    data = "target y from x", "30 rows + 1 left out", "residual against x"
    fit = "typical error", "▸★ 2.", "search", "c1*x**c2", "c2 = 1.", "± 0.0"
    async with opened(LAW + "7,NA\n", size) as pilot:
        await until(pilot, "Stopped", *data, *fit, "a accept", "q quit")


async def test_accept_reject_and_undo(opened):
    async with opened() as pilot:
        await until(pilot, "Stopped")
        await pilot.press("r")
        await until(pilot, "✗ no")
        assert selected(pilot) == pilot.app.snapshot.answer.form != "c1*x**c2"
        await pilot.press("G", "a")
        await until(pilot, "the answer · accepted")
        await pilot.press("u", "u", "u")
        await until(pilot, "nothing to undo")
        assert not pilot.app.snapshot.verdicts


async def test_the_cursor_follows_the_answer_until_it_is_moved(opened):
    async with opened() as pilot:
        await until(pilot, "Stopped")
        await pilot.press("j", "down", "j", "k")
        third = selected(pilot)
        pilot.app.send(events.Judge("?*x**?", "rejected", 0))
        await until(pilot, "✗ no")
        assert selected(pilot) == third != pilot.app.snapshot.answer.form
        await pilot.press("g")
        assert selected(pilot) == pilot.app.snapshot.answer.form


async def test_a_key_changes_the_target(opened):
    async with opened() as pilot:
        await until(pilot, "Stopped")
        await pilot.press("t", "up", "enter")
        await until(pilot, "target x from y", "x = ", "*y**0.58")


async def test_earlier_work_is_offered(opened):
    async with opened() as pilot:
        await until(pilot, "Stopped")
        await pilot.press("a")
        await until(pilot, "✓ yes")
    async with opened() as pilot:
        await until(pilot, "earlier work", "1 verdict")
        await pilot.press("enter")
        await until(pilot, "✓ yes")
    async with opened() as pilot:
        await until(pilot, "earlier work", "Start afresh")
        await pilot.press("down", "enter")
        assert "✓ yes" not in await until(pilot, "Stopped", "▸★")


async def test_headers_stay_text(opened):
    text = LAW.replace("x,y", "a [/s],[b]\x1b[2J [K]")
    async with opened(text, (160, 48)) as pilot:
        await until(pilot, "Stopped", "[K] against a [/s]")
        await pilot.press("t")
        assert "\x1b" not in await until(pilot, "Which column", r"[b]\x1b[2J [K]")


async def test_several_inputs_show_predicted_against_observed(opened):
    u, v = np.random.default_rng(0).uniform(1, 2, (2, 500))
    async with opened(csv_text({"u": u, "v": v, "w": u * v**2, "w_err": u**8})) as pilot:
        await until(pilot, "the fit is exact", "predicted against observed w", "weighted by w_err")


async def test_a_model_that_fails_is_explained_on_screen_and_in_the_help(opened):
    async with opened(model="absent.gguf", sources=("llm", "search"), size=(160, 48)) as pilot:
        await until(pilot, "stopped", "there is no file absent.gguf")
        await pilot.press("question_mark")
        await until(pilot, "Undo the last verdict", "Messages")


@pytest.mark.parametrize("size", [(20, 6), (40, 12), (300, 100)])
async def test_no_size_breaks_it(opened, size):
    async with opened() as pilot:
        await until(pilot, "Stopped")
        await pilot.resize_terminal(*size)
        await pilot.press("j", "pagedown", "enter", "escape")
        await pilot.resize_terminal(80, 24)
        await until(pilot, "residual against x")


async def test_a_question_is_put_and_space_pauses():
    async with scripted("ask", "c*x", "dawdle") as pilot:
        await until(pilot, "May I?", "Yes")
        await pilot.press("down", "enter")
        await until(pilot, "iteration")
        await pilot.press("space")
        await until(pilot, "paused", "space go on")
        await pilot.press("space")
        await until(pilot, "running")


async def test_the_front_and_the_free_fit_are_one_key_away(opened):
    x = np.linspace(1, 9, 200)
    y = 2.7 * x**1.5 + np.random.default_rng(0).normal(0, 0.01, 200)
    y[77] += 30
    async with opened(csv_text({"x": x, "y": y})) as pilot:
        await until(pilot, "Stopped", "c1*x**(3/2)", "held-out error", "1 outlier", "○ outlier")
        await pilot.press("v")
        await until(pilot, "against size", "◆")
        await pilot.press("f")
        await until(pilot, "c1*x**c2", "c2 = 1.", "user")
        assert selected(pilot) == "c1*x**c2" != pilot.app.snapshot.answer.form


async def test_on_pure_noise_it_says_that_nothing_was_found(opened):
    x, y = np.random.default_rng(1).normal(5, 1, (2, 80))
    async with opened(csv_text({"x": x, "y": y})) as pilot:
        await until(pilot, "nothing was found")
        assert selected(pilot) == "c1"
