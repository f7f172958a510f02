"""The app with a disk that fails, a session that another writes, and data that has changed."""

import errno
import json
import os
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from srtui.engine.run import events
from srtui.engine.run.budget import Budget
from srtui.launch import Launch
from srtui.options import Options
from srtui.sessions.loading import load_session
from srtui.tui.errands import run_errand
from srtui.wiring import Job
from tests.support import Watcher, csv_text, noisy_power_law
from tests.tui.showing import LAW, screen, showing, snapshot_of, until


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@asynccontextmanager
async def resumed(path):
    launch = Launch(Options(Path(path), iterations=0))
    try:
        async with launch.app.run_test(size=(80, 24)) as pilot:
            yield pilot
    finally:
        launch.finish()


def verdicts_in(path):
    return load_session(Path(path)).work.verdicts["y"]


async def test_a_full_disk_is_shown_and_the_work_is_saved_elsewhere(opened, monkeypatch):
    def replace(source, target, real=os.replace, **folders):
        if Path(target).name == "work.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        real(source, target, **folders)

    async with opened(session=Path("work.json")) as pilot:
        await until(pilot, "Stopped")
        await pilot.press("a")
        await until(pilot, "✓ yes")
        monkeypatch.setattr(os, "replace", replace)
        last_good = Path("work.json").read_bytes()
        await pilot.press("j", "r")
        await until(pilot, "NOT SAVED: No space left on device", "S saves elsewhere")
        await pilot.press("S", *"work.json", "enter")
        await until(pilot, "work.json exists already")
        await pilot.press("ctrl+u", *"other.json", "enter")
        await until(pilot, "saved to other.json")
        assert "NOT SAVED" not in screen(pilot.app)
        await pilot.press("x", "end", "enter")
        await until(pilot, "Saved data")
    (exported,) = Path().glob("data*.json")
    assert json.loads(exported.read_text())["session"] == str(Path("other.json").resolve())
    assert Path("work.json").read_bytes() == last_good
    assert sorted(verdicts_in("other.json").values()) == ["accepted", "rejected"]


async def test_a_read_only_folder_is_shown_at_once_and_quitting_saves_at_home(
    opened, monkeypatch, tmp_path
):
    def mkdir(path, *arguments, real=os.mkdir):
        if Path(path).parent == tmp_path and "work.json" in str(path):
            raise OSError(errno.EROFS, "Read-only file system")
        real(path, *arguments)

    monkeypatch.setattr(os, "mkdir", mkdir)
    async with opened(session=Path("work.json")) as pilot:
        await until(pilot, "NOT SAVED: Read-only file system")
        await until(pilot, "Stopped")
        await pilot.press("a")
        await until(pilot, "✓ yes")
    (at_home,) = tmp_path.glob("user-data/srtui/sessions/*.json")
    assert list(verdicts_in(at_home).values()) == ["accepted"]


async def test_a_session_is_watched_live_and_then_taken_over():
    Path("data.csv").write_text(LAW)
    options = Options(Path("data.csv"), sources=("search",), session=Path("work.json"))
    writer = Job(options, Budget(iterations=0))
    writer.start(watcher := Watcher(), hand_over=writer.finish)
    try:
        watcher.until_ended()
        writer.run.send(events.Judge("?*x**?", "accepted", 0))
        watcher.until(lambda snapshot: snapshot.verdicts)
        async with resumed("work.json") as pilot:
            await until(pilot, "READ-ONLY: watching process", "✓ yes")
            await pilot.press("r")
            await until(pilot, "only watched")
            writer.run.send(events.Judge("?*x**?", "rejected", 0))
            await until(pilot, "the answer", "watching")
            while pilot.app.snapshot.verdicts != {"?*x**?": "rejected"}:
                await pilot.pause(0.05)
            await pilot.press("T", "down", "enter")
            await until(pilot, "stopped")
            assert writer.is_saved and "READ-ONLY" not in screen(pilot.app)
            await pilot.press("g", "a")
            await until(pilot, "✓ yes")
    finally:
        writer.finish()
    assert sorted(verdicts_in("work.json").values()) == ["accepted", "rejected"]


async def test_a_refit_is_offered_and_keeps_the_verdicts(opened):
    async with opened(session=Path("work.json")) as pilot:
        await until(pilot, "Stopped")
        await pilot.press("a")
        await until(pilot, "✓ yes")
    Path("data.csv").write_text(csv_text(noisy_power_law(rows=45)))
    async with resumed("work.json") as pilot:
        await until(pilot, "data.csv has changed", "Refit every candidate")
        await pilot.press("down", "enter")
        await until(pilot, "45 rows", "✓ yes", "Refitted")
    assert json.loads(Path("work.json").read_text())["data"]["rows"] == 45


async def test_an_errand_that_fails_unforeseen_does_not_end_the_app():
    async with showing(snapshot_of(noisy_power_law(), "a*x")) as pilot:
        run_errand(pilot.app, "Looking…", Path("absent").read_text, print)
        await until(pilot, "Not done: FileNotFoundError", "a*x  with")
