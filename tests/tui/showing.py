"""Read the app's screen, and show it candidates that were fitted beforehand."""

import time
from contextlib import asynccontextmanager

from srtui.engine.aiming import choose_aim
from srtui.engine.assess import Assessor
from srtui.engine.problem import pose
from srtui.engine.run.events import Snapshot
from srtui.engine.run.work import Work
from srtui.engine.user_formula import user_proposal
from srtui.tui.app import SrtuiApp
from srtui.tui.appearance import ASCII
from tests.support import PATIENCE, csv_text, noisy_power_law, table_of

LAW = csv_text(noisy_power_law())


def snapshot_of(columns, *formulas, **choices):
    table = table_of(columns)
    problem = pose(table, choose_aim(table, **choices))
    assessor = Assessor(problem, seed=0)
    shown = tuple(assessor.assess(user_proposal(text, {}, table, problem)) for text in formulas)
    return Snapshot(Work(table, problem.aim), problem, shown, next(iter(shown), None), "paused")


@asynccontextmanager
async def showing(snapshot, size=(80, 24), ascii=False):
    app = SrtuiApp(snapshot, lambda *_: None, ascii=ascii)
    try:
        async with app.run_test(size=size) as pilot:
            await pilot.pause()
            yield pilot
    finally:
        ASCII.enabled = False


def screen(app):
    strips = app.screen._compositor.render_strips()
    return "\n".join(strip.text for strip in strips).replace("\u00a0", " ")


async def until(pilot, *wanted, seconds=PATIENCE):
    """The first screen with all that is wanted. Widgets settle one by one, so name each part."""
    deadline = time.monotonic() + seconds
    while True:
        text = screen(pilot.app)
        missing = [part for part in wanted if part not in text]
        if not missing:
            return text
        assert time.monotonic() < deadline, f"{missing} never showed:\n{text}"
        await pilot.pause(0.02)
