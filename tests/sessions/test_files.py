import json
import os
import shutil
from pathlib import Path

import pytest

from srtui.engine.aiming import choose_aim
from srtui.engine.errors import SrtuiError
from srtui.engine.run import events
from srtui.engine.run.budget import Budget
from srtui.engine.run.inquiry import Inquiry
from srtui.options import Options
from srtui.sessions import data_records, saving, schema
from srtui.sessions.loading import load_session
from srtui.sessions.report import json_report
from srtui.wiring import Job
from tests.support import Watcher, csv_text, noisy_power_law, wait_for

VERSION_1 = Path(__file__).with_name("version_1.json")


@pytest.fixture
def begin(tmp_path):
    """Start a job on a fresh table, and wait for its plain fits."""
    jobs = []

    def begin():
        (tmp_path / "data.csv").write_text(csv_text(noisy_power_law()) + "7,\n")
        options = Options(
            tmp_path / "data.csv", sources=("search",), session=tmp_path / "work.json"
        )
        jobs.append(job := Job(options, Budget(iterations=0)))
        job.start(watcher := Watcher())
        watcher.until_ended()
        return job, watcher

    yield begin
    for job in jobs:
        job.finish()


def reported(work):
    return json.loads(json_report(Inquiry(work).snapshot(), None))


def test_everything_comes_back_without_the_data_file(begin, tmp_path):
    job, watcher = begin()
    job.run.send(events.Judge("?*x", "accepted", 0))
    job.run.send(events.Judge("?*x**?", "rejected", 0))
    job.run.send(events.ChangeAim(choose_aim(job.run.latest.work.table, "x")))
    watcher.until(lambda snapshot: snapshot.has_ended and snapshot.problem.revision == 1)
    work = job.finish().work
    (tmp_path / "data.csv").unlink()

    loaded = load_session(job.path)
    assert reported(loaded.work) == reported(work)
    assert loaded.work.verdicts == {"y": {"?*x": "accepted", "?*x**?": "rejected"}, "x": {}}
    for aim, study in work.studies.items():
        restored = loaded.work.studies[aim]
        assert (restored.progress, restored.history) == (study.progress, study.history)
        assert [c.key for c in restored.candidates] == [c.key for c in study.candidates]
    assert loaded.settings.sources == ("search",)
    assert job.path.stat().st_mode & 0o777 == 0o600
    assert sorted(path.name for path in tmp_path.iterdir()) == ["user-data", "work.json"]


def test_a_verdict_survives_before_the_next_save(begin, monkeypatch):
    monkeypatch.setattr(saving, "SECONDS_BETWEEN_SAVES", 1000)
    job, watcher = begin()
    wait_for(job.path.exists)
    job.run.send(events.Judge("?*x", "rejected", 0))
    job.run.send(events.Judge("?*x**?", "accepted", 0))
    job.run.send(events.Undo())
    watcher.until(lambda judged: judged.verdict is None, events.Judged)
    with Path(f"{job.path}.journal").open("a") as journal:
        journal.write('\n{"session": "cut sho')
    assert "rejected" not in job.path.read_text()
    assert load_session(job.path).work.verdicts == {"y": {"?*x": "rejected"}}


def test_a_second_writer_is_refused(begin):
    job, _ = begin()
    wait_for(job.path.exists)
    with pytest.raises(SrtuiError, match="open in another srtui"):
        Job(Options(job.path), Budget())


def test_a_failed_save_is_told_and_keeps_the_last_good_file(begin, monkeypatch):
    job, watcher = begin()
    wait_for(job.path.exists)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    job.run.send(events.Judge("?*x", "accepted", 0))
    watcher.until(lambda standing: "No space left" in standing.failure, saving.Standing)
    with pytest.raises(SrtuiError, match="cannot save"):
        job.finish()
    assert load_session(job.path).work.verdicts == {"y": {"?*x": "accepted"}}


def test_large_data_has_a_private_copy_that_is_mended_if_damaged(begin, monkeypatch, tmp_path):
    monkeypatch.setattr(data_records, "MOST_EMBEDDED_CELLS", 10)
    job, _ = begin()
    report = reported(job.finish().work)
    (copy,) = tmp_path.glob("srtui-data-*.npy")
    whole = copy.read_bytes()
    copy.write_bytes(whole[:-100] + bytes(100))
    begin()[0].finish()
    assert copy.read_bytes() == whole and copy.stat().st_mode & 0o777 == 0o600
    (tmp_path / "data.csv").unlink()
    assert reported(load_session(job.path).work) == report


def test_a_typed_formula_outlasts_quitting_before_its_fit(tmp_path):
    path = Path(shutil.copy(VERSION_1, tmp_path))
    job = Job(Options(path, formula="a/(t + b); b>2", time=0), Budget())
    job.start(Watcher())
    assert len(job.finish().unfitted) == 1  # no fitter starts as fast as this
    job = Job(Options(path, time=0), Budget())
    job.start(watcher := Watcher())
    watcher.until_ended()
    assert "a/(t + b); 2<b" in [candidate.key for candidate in job.finish().shown]
    assert not load_session(path).unfitted


def test_the_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs" / "session.schema.json"
    advice = f"run: python -m srtui.sessions.schema > {published}"
    assert json.loads(published.read_text()) == json.loads(schema.json_schema()), advice


def test_without_its_copy_large_data_is_found_by_its_path_and_hash(begin, monkeypatch, tmp_path):
    monkeypatch.setattr(data_records, "MOST_EMBEDDED_CELLS", 10)
    job, _ = begin()
    report = reported(job.finish().work)
    assert json.loads(job.path.read_text())["data"]["columns"][0]["values"] is None
    assert reported(load_session(job.path).work) == report

    (elsewhere := tmp_path / "elsewhere").mkdir()
    moved = Path(shutil.move(job.path, elsewhere))
    data = Path(shutil.move(tmp_path / "data.csv", tmp_path / "away.csv"))
    with pytest.raises(SrtuiError, match="needs its data at"):
        load_session(moved)
    data = data.rename(elsewhere / "data.csv")
    assert reported(load_session(moved).work) == report
    data.write_text(data.read_text() + "8,9\n")
    with pytest.raises(SrtuiError, match="has changed"):
        load_session(moved)


def test_a_version_1_file_opens_whole():
    work = load_session(VERSION_1).work
    report = reported(work)
    assert work.table.column("T").unit == "°C" and report["rows"] == 41
    assert (report["best"]["skeleton"], report["best"]["verdict"]) == (
        "room + excess*exp(-t/tau)",
        "accepted",
    )
    assert report["best"]["constants"][2]["value"] == pytest.approx(17.8, abs=0.3)
    assert work.verdicts["T (°C)"]["?*t + ?"] == "rejected"
    saved = json.loads(VERSION_1.read_text())["studies"]
    assert [len(s.candidates) for s in work.studies.values()] == [
        len(s["candidates"]) for s in saved
    ]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"version":1', '"version":2', "format version 2; upgrade"),
        ('"srtui-session"', '"other"', "not a session file"),
        ('"studies":[', '"studies":[[', "damaged: Invalid JSON"),
        ('"tried":', '"tried":-', "damaged: studies.0.tried"),
        ("excess*exp(-t/tau)", "exec(t)", "damaged: 'exec' is not a function"),
        ("excess*exp(-t/tau)", "other*t", "damaged: the constants of"),
        ("[0.0,1.5,", "[0.0,1.6,", "damaged: its data does not match its hash"),
        ("[0.0,1.5,", "[0.0,", "damaged: its columns differ in length"),
    ],
)
def test_a_damaged_file_names_its_fault(tmp_path, old, new, complaint):
    (path := tmp_path / "bad.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(SrtuiError, match=complaint):
        load_session(path)
