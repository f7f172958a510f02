import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import numpy as np
import psutil
import pytest

from srtui.engine.run import channel
from srtui.engine.run.process import Crashed, Workers
from tests.support import PATIENCE, is_alive, wait_for


def tell_ids_and_echo(line):
    line.send((os.getpid(), os.getppid()))
    while True:
        line.send(line.receive())


@pytest.fixture
def started():
    heard = SimpleQueue()
    workers = Workers(lambda _, message: heard.put(message))
    yield lambda: workers.start(tell_ids_and_echo), lambda: heard.get(timeout=PATIENCE)
    workers.end()


def test_arrays_of_any_size_and_order_arrive_whole_and_writable():
    block = np.arange(600_000.0).reshape(3, -1)
    message = [block, block.T, block[:, ::2], block[0, :5], block[:0], "text"]
    ours, theirs = socket.socketpair()
    with ours, theirs, ThreadPoolExecutor() as pool:
        pool.submit(channel.send, ours, message)
        arrived = channel.receive(theirs).open()
    np.testing.assert_equal(arrived, message)
    assert all(array.flags.writeable and array.flags.aligned for array in arrived[:-1])


def test_a_message_cut_short_is_the_end_of_the_line():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        channel.send(ours, "text")
        theirs.sendall(theirs.recv(1000)[:-1])
        theirs.close()
        with pytest.raises(EOFError):
            channel.receive(ours)


def test_workers_outlive_their_nursery_and_later_ones_get_another(started):
    start, hear = started
    first = start()
    worker, nursery = map(psutil.Process, hear())
    nursery.kill()
    wait_for(lambda: not is_alive(nursery))
    first.send("still here")
    assert hear() == "still here"
    start()
    assert hear()[1] not in (nursery.pid, os.getpid())
    first.kill()
    assert hear() == Crashed("it was killed")
    wait_for(lambda: not is_alive(worker))


def test_a_lifeline_holds_while_python_exits():
    script = (
        "import atexit; atexit.register(lambda: line.cut());"
        "from srtui.engine.run.lifeline import Lifeline; line = Lifeline()"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr == b""
