"""Each command, from launch to exit."""

import subprocess
import time

from benchmarks.features.case import LONGEST, SRTUI, TYPED
from srtui.sessions.exports.formats import FORMATS


def measure(case, watch):
    def srtui(feature, *arguments):
        with watch.timing(feature):
            subprocess.run([*SRTUI, *arguments], cwd=case.folder, check=True, capture_output=True)

    srtui("--help", "--help")
    srtui("inspect", "inspect", case.data)
    _fit(case, watch)
    srtui("Resume, fit a formula and save", "fit", "work.json", "--formula", TYPED, "--time", "0")
    for name in FORMATS:
        srtui(f"export {name}", "export", "work.json", "--to", name, "--force", "-o", "out")
    srtui("predict", "predict", "work.json", case.data, "--force", "-o", "out")


def _fit(case, watch):
    command = [*SRTUI, "fit", case.data, "--session", "work.json", "--time", str(LONGEST)]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    began, is_found = time.perf_counter(), False
    with subprocess.Popen(command, cwd=case.folder, text=True, **pipes) as fit:
        for line in fit.stderr:
            if " search  " in line:
                watch.setdefault("First candidate", time.perf_counter() - began)
            is_found |= line.startswith("Stopped") and "exact" in line
    assert fit.returncode == 0
    watch["The law"] = time.perf_counter() - began if is_found else None
