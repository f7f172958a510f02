"""A pipe that a child process cannot outlive."""

import fcntl
import os
import signal
import sys
import threading
import weakref
from contextlib import suppress


class Lifeline:
    """The parent's end. The child ends when it is cut or dropped, as by the parent's death."""

    def __init__(self) -> None:
        self.childs_end, self._ours = os.pipe()
        # Not at exit, when other threads would take the children's end for a crash.
        weakref.finalize(self, os.close, self._ours).atexit = False

    def cut(self) -> None:
        """Closing would not do: a fork of this process may hold the pipe open."""
        with suppress(BrokenPipeError):
            os.write(self._ours, b"x")


def hang_by(end: int) -> None:
    """For the child. It leaves the parent's process group, since Ctrl-C is the parent's affair."""
    os.setpgid(0, 0)

    def end_if_cut() -> None:
        with suppress(BlockingIOError):
            os.read(end, 1)
            os._exit(0)

    if sys.platform == "linux":  # the kernel kills the group, though native code holds the GIL
        fcntl.fcntl(end, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
        end_if_cut()
    else:
        threading.Thread(target=end_if_cut, daemon=True).start()
