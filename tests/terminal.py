"""The real program in a real pseudo-terminal, for tests and benchmarks."""

import os
import sys
import time

import pexpect
import pyte


class Terminal:
    def __init__(self, *arguments, columns=80, lines=24):
        self._screen = pyte.Screen(columns, lines)
        self._stream = pyte.ByteStream(self._screen)
        self.process = pexpect.spawn(
            sys.executable,
            ["-m", "srtui", *map(str, arguments)],
            dimensions=(lines, columns),
            env={**os.environ, "TERM": "xterm-256color"},
        )
        self.process.delaybeforesend = None
        self.last_output = time.perf_counter()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.close(force=True)
        except pexpect.ExceptionPexpect:  # it allows a killed process only a tenth of a second
            self.process.wait()

    @property
    def text(self):
        return "\n".join(self._screen.display)

    @property
    def cells(self):
        """By line and then column, each with its character and colours."""
        return self._screen.buffer

    @property
    def settled_text(self):
        """Without the line under the cursor, which may be half repainted."""
        lines = enumerate(self._screen.display)
        return "\n".join(line for y, line in lines if y != self._screen.cursor.y)

    def press(self, keys):
        self.process.send(keys)

    def receive(self, seconds):
        """The next output, or nothing if there is none within `seconds`."""
        try:
            output = self.process.read_nonblocking(1 << 16, seconds)
        except pexpect.TIMEOUT:
            return b""
        self.last_output = time.perf_counter()
        return output

    def show(self, output):
        self._stream.feed(output)

    def read(self, seconds):
        self.show(output := self.receive(seconds))
        return bool(output)

    def wait_for(self, *wanted, seconds=120):
        deadline = time.monotonic() + seconds
        while not all(text in self.text for text in wanted):
            assert time.monotonic() < deadline, f"{wanted} never showed:\n{self.text}"
            self.read(0.2)
