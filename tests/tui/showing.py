"""The app on candidates that were fitted beforehand, with no run behind it."""

from contextlib import asynccontextmanager

from srtui.engine.aiming import choose_aim
from srtui.engine.assess import Assessor
from srtui.engine.problem import pose
from srtui.engine.run.events import Snapshot
from srtui.engine.run.work import Work
from srtui.engine.user_formula import user_proposal
from srtui.tui.app import SrtuiApp
from srtui.tui.appearance import ASCII
from tests.support import table_of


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
