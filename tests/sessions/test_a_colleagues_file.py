"""A session file may come from anyone, and so may a file's name."""

import json
import os
import re
from pathlib import Path

import pytest

from srtui.engine.errors import SrtuiError
from srtui.engine.run import events
from srtui.engine.run.budget import Budget
from srtui.options import Options
from srtui.sessions import schema
from srtui.sessions.loading import load_session
from srtui.wiring import Job
from tests.cli.test_commands import QUICK, srtui
from tests.sessions.test_files import VERSION_1
from tests.support import Watcher
from tests.terminal import Terminal

TRICK = "\x1b]0;owned\a\x9b2J[/b][@click=app.quit]"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


def theirs(name="theirs.json", **parts):
    record = json.loads(VERSION_1.read_text())
    for part, changes in parts.items():
        record[part] |= changes
    Path(name).write_text(json.dumps(record))
    return Path(name)


def tricky():
    model = {"model": f"no{TRICK}", "botfip": TRICK, "sources": ["search", "botfip"]}
    data = {"name": TRICK, "path": f"/{TRICK}", "notes": [TRICK]}
    path = theirs(f"{TRICK.replace('/', '')}.json", settings=model, data=data)
    path.write_text(path.read_text().replace('"unit": "min"', f'"unit": {json.dumps(TRICK)}'))
    return path


def test_escapes_and_markup_show_as_text_on_the_command_line():
    path = tricky()
    for arguments in (["fit", path, *QUICK], ["sessions"], ["fit", f"absent{TRICK}.json"]):
        result = srtui(*arguments)
        assert r"\x1b]0;owned" in result.stdout + result.stderr
        assert not re.search("[\x1b\a\x9b]", result.stdout + result.stderr)


def test_escapes_and_markup_show_as_text_in_the_app():
    with Terminal(tricky(), "--iterations", 0, columns=160, lines=48) as terminal:
        raw, show = [], terminal.show
        terminal.show = lambda output: (raw.append(output), show(output))
        terminal.wait_for("✓ yes", "Botfip is unavailable")
        # Each title shows only on its page: a key sent sooner would join the escape before it.
        for key, title in [("?", "Messages"), ("\r", "esc close"), ("U", "esc cancel")]:
            terminal.press(key)
            terminal.wait_for(title, "esc c")
            terminal.press("\x1b")
            while "esc c" in terminal.text:
                terminal.read(0.1)
        terminal.press("q")
        terminal.wait_for("Resume with")
    assert not re.search("\x1b]0;owned|\x9b", b"".join(raw).decode())


def test_a_name_that_is_not_utf_8_does_not_stop_the_saving():
    Path(name := os.fsdecode(b"caf\xe9.csv")).write_text("x,y\n1,2\n2,4.1\n3,6\n")
    result = srtui("fit", name, "--formula", "a*x", "--time", 0, "--session", "work.json")
    assert result.returncode == 0, result.stderr
    assert load_session(Path("work.json")).work.table.name == "caf?.csv"


def test_nothing_is_written_or_run_where_the_file_says(tmp_path):
    (bait := tmp_path / "bait.csv").write_text("a,b\n1,2\n2,3\n3,5\n")
    Path("numpy.py").write_text("open('ran', 'w')")
    Path("theirs.json.journal").symlink_to(bait)
    path = theirs(data={"name": "../bait.csv", "path": str(bait)})
    job = Job(Options(path, sources=("search",)), Budget(iterations=1))
    job.start(watcher := Watcher())
    job.run.send(events.Judge("?*t + ?", "accepted", 0))
    watcher.until_ended()
    job.finish()
    assert bait.read_text() == "a,b\n1,2\n2,3\n3,5\n"
    assert sorted(p.name for p in tmp_path.iterdir()) == ["bait.csv", "here", "user-data"]
    assert sorted(p.name for p in Path().iterdir()) == ["numpy.py", "theirs.json"]
    assert load_session(path).work.verdicts["T (°C)"]["?*t + ?"] == "accepted"


@pytest.mark.parametrize("model", ["someone/unheard-of", "."])
def test_a_model_that_only_the_file_names_is_asked_about_first(model, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = srtui("fit", theirs(settings={"model": model, "sources": ["llm"]}))
    assert "The session names the model" in result.stderr
    assert re.search("was not (down)?loaded", result.stderr)


def test_a_pipe_is_never_waited_for():
    os.mkfifo("pipe.json")
    with pytest.raises(SrtuiError, match="not a plain file"):
        load_session(Path("pipe.json"))
    os.mkfifo("theirs.json.journal")
    job = Job(Options(theirs(data={"path": str(Path("pipe.json").absolute())})), Budget())
    assert job.finish().answer and not job.changed


def test_a_file_past_the_limits_is_refused():
    with Path("huge.json").open("wb") as file:
        file.truncate(schema.MOST_BYTES + 1)
    Path("deep.json").write_text('{"studies":' + "[" * 100_000)
    for name, complaint in [("huge.json", "past the limit of 100 MB"), ("deep.json", "damaged")]:
        with pytest.raises(SrtuiError, match=complaint):
            load_session(Path(name))
