import threading
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from srtui.sessions.exports import exporter
from srtui.sessions.exports.formats import FORMATS
from srtui.tui.app import SrtuiApp
from tests.exports.fits import fitted, straight_line
from tests.support import PATIENCE
from tests.tui.showing import until


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


@asynccontextmanager
async def opened(**changes):
    snapshot, _ = fitted(straight_line(), "a*t + b", "2*t", loss="plain")
    app = SrtuiApp(replace(snapshot, **changes), lambda *_: None)
    async with app.run_test(size=(80, 24)) as pilot:
        yield pilot


async def choose(pilot, form):
    await pilot.press("x")
    await until(pilot, *(each.title for each in FORMATS.values()))
    await pilot.press(*["j"] * list(FORMATS).index(form), "enter")


async def test_a_snippet_is_copied_shown_and_saved_under_a_new_name():
    Path("data_fit.tex").write_text("mine")
    async with opened() as pilot:
        await pilot.press("j")
        await choose(pilot, "latex")
        await until(pilot, r"d = 2\,t", "s save")
        assert pilot.app.clipboard == r"d = 2\,t"
        await pilot.press("s")
        await until(pilot, "Saved data_fit_2.tex in")
    assert [path.read_text() for path in sorted(Path().iterdir())] == ["mine", "d = 2\\,t\n"]


async def test_keys_work_while_a_figure_is_made(monkeypatch):
    release, real = threading.Event(), exporter.export
    monkeypatch.setattr(exporter, "export", lambda *given: release.wait(PATIENCE) and real(*given))
    async with opened() as pilot:
        await choose(pilot, "png")
        await pilot.press("j")
        await until(pilot, "Saving", "2 of 2")
        release.set()
        await until(pilot, "Saved data_fit.png")
    assert Path("data_fit.png").read_bytes().startswith(b"\x89PNG")


async def test_a_folder_that_takes_no_file_gets_a_message():
    async with opened() as pilot:
        Path.cwd().rmdir()  # which stops even root, as permissions would not
        await choose(pilot, "predictions")
        await until(pilot, "Not saved: cannot write")


async def test_before_any_fit_there_is_nothing_to_export():
    async with opened(shown=(), answer=None) as pilot:
        await pilot.press("x")
        await until(pilot, "no formula to export yet")
