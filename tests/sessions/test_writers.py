"""Two writers on one file, also as on NFS: on different hosts, and with no `flock`."""

import errno
import fcntl
import os
import subprocess
import sys
import threading

import pytest

from srtui.sessions import lock
from srtui.sessions.lock import Held, Lock
from srtui.sessions.store import Store


@pytest.fixture(params=["local", "without flock"])
def session(request, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    if request.param != "local":
        monkeypatch.setattr(fcntl, "flock", refuse)
    return tmp_path / "work.json"


def fall_silent(session):
    os.utime(f"{session}.lock/writer", (0, 0))


def test_a_live_writer_keeps_the_file_and_leaves_nothing_behind(session):
    first = Store(session)
    first.write(b"first")
    with pytest.raises(Held, match=f"process {os.getpid()} on"):
        Store(session)
    first.close()
    assert [path.name for path in session.parent.iterdir()] == ["work.json"]


def test_a_writer_that_is_asked_saves_before_it_hands_over(session):
    first = Store(session)
    first.on_request = lambda: (first.write(b"last words"), first.close())
    second = Store(session, by_request=True)
    assert session.read_bytes() == b"last words"
    second.close()


def test_a_writer_that_stalls_in_mid_save_cannot_overwrite_the_next(session):
    stalled = Lock(session)
    with pytest.raises(FileNotFoundError), stalled.replacing(session.name) as file:
        file.write(b"stale")
        fall_silent(session)
        second = Store(session, by_request=True)
        second.write(b"fresh")
    assert stalled.is_lost
    stalled.release()
    second.write(b"fresher")
    assert session.read_bytes() == b"fresher"
    second.close()


def test_an_ousted_writer_saves_no_more_even_once_the_next_has_left(session, monkeypatch):
    monkeypatch.setattr(Lock, "beat", lambda _: False)
    first = Store(session)
    first.write(b"first")
    fall_silent(session)
    second = Store(session, by_request=True)
    second.write(b"the second's")
    with pytest.raises(OSError, match="has taken it over"):
        first.write(b"stale")
    second.close()
    with pytest.raises(OSError, match="has changed it"):
        first.write(b"stale")
    first.close()
    assert session.read_bytes() == b"the second's"


def test_writers_that_race_lose_no_update(session):
    session.write_text("0")

    def count_up():
        done = 0
        while done < 15:
            try:
                held = Lock(session)
            except Held:
                continue
            count = int(session.read_text())
            with held.replacing(session.name) as file:
                file.write(b"%d" % (count + 1))
            held.release()
            done += 1

    threads = [threading.Thread(target=count_up) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert session.read_text() == "60"


def test_a_killed_writer_is_replaced_at_once_here_and_after_its_silence_elsewhere(
    tmp_path, monkeypatch
):
    session = tmp_path / "work.json"
    code = f"import os, pathlib, {lock.__name__} as m; m.Lock(pathlib.Path({str(session)!r}))"
    die_holding_it = [sys.executable, "-c", f"{code}; os.kill(os.getpid(), 9)"]
    subprocess.run(die_holding_it)
    assert lock.look(session).is_alive is False
    Lock(session).release()

    subprocess.run(die_holding_it)
    monkeypatch.setattr(lock.socket, "gethostname", lambda: "another node")
    with pytest.raises(Held):
        Lock(session)
    fall_silent(session)
    Lock(session).release()


def test_a_folder_of_the_locks_name_is_not_emptied(tmp_path):
    (theirs := tmp_path / "work.json.lock").mkdir()
    (theirs / "thesis.tex").write_text("mine")
    store = Store(tmp_path / "work.json")
    assert "is in the way" in store.failure.strerror
    store.close()
    assert (theirs / "thesis.tex").read_text() == "mine"
