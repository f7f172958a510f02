"""`srtui fit` through hang-ups, take-overs and changes to its data."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.cli.test_commands import QUICK, SRTUI, folder_with_data, report, srtui  # noqa: F401
from tests.sessions.test_files import VERSION_1
from tests.support import csv_text, is_alive, noisy_power_law, wait_for

ENDLESS = "--sources", "search", "--jobs", "1", "--time", "1e6", "--session", "work.json"


def tried():
    return json.loads(Path("work.json").read_text())["studies"][0]["tried"]


@contextmanager
def running(*before):
    command = [*before, *SRTUI, "fit", "data.csv", *ENDLESS]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            wait_for(Path("work.json").exists)
            yield process
        finally:
            process.kill()


def test_under_nohup_it_carries_on_until_it_is_taken_over():
    with running("nohup") as first:
        first.send_signal(signal.SIGHUP)
        for _ in range(2):  # a run that was ending would save once more
            wait_for(lambda before=tried(): tried() > before)  # noqa: B008
        assert "give --take-over" in srtui("fit", "work.json").stderr
        found = report("work.json", "--take-over", "--formula", "a*x", "--time", 0)
        result, progress = first.communicate()
    assert first.returncode == 0 and "has taken the session over" in progress
    assert result.startswith("y = ") and len(found["candidates"]) > 1
    assert sorted(path.name for path in Path().glob("*work*")) == ["work.json"]


def test_a_worker_that_is_stuck_in_native_code_dies_with_its_parent(tmp_path):
    (tmp_path / "stuck.py").write_text(
        "import ctypes\n"
        "def serve(line):\n"
        "    line.send('stuck')\n"
        "    ctypes.PyDLL(None).sleep(1000)  # which keeps the GIL\n"
    )
    code = (
        "import stuck, time; from srtui.engine.run.process import Workers\n"
        "Workers(lambda _, said: print(said, flush=True)).start(stuck.serve); time.sleep(1000)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"stuck\n"
        nursery, worker = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    wait_for(lambda: not (is_alive(worker) or is_alive(nursery)))


def test_changed_data_is_told_and_refitted_only_on_request(tmp_path):
    before = report("data.csv", *QUICK, "--formula", "a*x", "--session", "work.json")
    saved = json.loads(Path("work.json").read_text())
    for candidate in saved["studies"][0]["candidates"]:
        candidate["verdict"] = {"a*x": "accepted", "c1*x**c2": "rejected"}.get(
            candidate["skeleton"]
        )
    Path("work.json").write_text(json.dumps(saved))
    law = noisy_power_law(rows=20)
    (tmp_path / "data.csv").write_text(csv_text(law | {"y": 10 * law["y"]}))

    as_saved = srtui("fit", "work.json", "--json", *QUICK)
    assert (
        "data.csv has changed since this session was saved, from 12 rows to 20" in as_saved.stderr
    )
    assert json.loads(as_saved.stdout)["rows"] == 12

    after = report("work.json", "--refit", *QUICK)
    slope = 10 * (law["x"] @ law["y"]) / (law["x"] @ law["x"])
    verdicts = {c["skeleton"]: c["verdict"] for c in after["candidates"] if c["verdict"]}
    assert after["rows"] == 20 and verdicts == {"a*x": "accepted", "c1*x**c2": "rejected"}
    assert after["best"]["constants"][0]["value"] == pytest.approx(slope, rel=0.3)
    assert len(after["candidates"]) > len(before["candidates"]) / 2
    assert json.loads(Path("work-before-refit-1.json").read_text())["data"]["rows"] == 12
    assert "has changed" not in srtui("fit", "work.json", *QUICK).stderr


@pytest.mark.parametrize("arguments", [["new.json"], ["data.csv", "--session", "new.json"]])
def test_a_file_from_a_newer_version_is_refused_untouched(tmp_path, arguments):
    content = VERSION_1.read_text().replace('"version":1', '"version":2')
    (path := tmp_path / "new.json").write_text(content)
    before = path.stat().st_mtime_ns, sorted(tmp_path.iterdir())
    assert "upgrade srtui" in srtui("fit", *arguments, "--refit", "--take-over").stderr
    assert (path.stat().st_mtime_ns, sorted(tmp_path.iterdir())) == before
    assert path.read_text() == content
