"""Each page's commands run in order, in a folder with the files that the manual takes as given.

With no terminal the app acts as `fit`. test_tutorial.py drives the app itself.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from srtui.cli import main
from srtui.configuration import configuration_path
from tests.manual.pages import PAGES, blocks, name_of
from tests.support import csv_text

# Any other command must be srtui's own. Those of srtui's that are not run are still parsed.
NOT_RUN = {
    r"^(make|(\w+=\S+ )?pip) ": "it installs; tests/install has the wheel",
    r"^(python (-m )?)?benchmarks[./]|^python -m tests\.": "it is a measurement, and slow",
    r"^python -m srtui\.sessions\.schema ": "it writes into the checkout",
    r"^(llama-server|sbatch|ssh) ": "it needs another program, or another machine",
    r"--model \S*://": "it needs a server; tests/models has one",
    r"^srtui botfip (?!--help)|--botfip ": "it needs training; tests/botfip has a tiny run",
    r"^nohup ": "it runs for hours",
}


def commands_on(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if shlex.split(line, comments=True)]


def is_run(command):
    return not any(re.search(pattern, command) for pattern in NOT_RUN)


def arguments_of_srtui(command):
    words = shlex.split(command.removesuffix("&"), comments=True)
    if "--wrap" in words:
        return arguments_of_srtui(words[-1])
    is_ours = "srtui" in words and "--sides" not in words  # where it names a contestant
    return words[words.index("srtui") + 1 :] if is_ours else None


def parse(command, name, words, parent=None):
    context = command.make_context(name, words, parent)
    if hasattr(command, "commands"):
        rest = [*context._protected_args, *context.args]  # click has no public name for it
        name, subcommand, rest = command.resolve_command(context, rest)
        parse(subcommand, name, rest, context)


@pytest.fixture(scope="module")
def given_files(tmp_path_factory):
    """The law is exact, so that a run with no limit ends at once."""
    folder = tmp_path_factory.mktemp("given")
    x = np.linspace(1, 9, 30)
    for name in ("data.csv", "new.csv", "run7.txt"):
        (folder / name).write_text(csv_text({"x": x, "y": 2.5 * x**2 + 1}))
    (folder / "other.csv").write_text(csv_text({"x": x, "y": 3.5 * x**2 + 1}))
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Trial2")
    for row in [("x", "y"), *zip(x, 2 * x, strict=True)]:
        sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder


@pytest.fixture
def shell(given_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(given_files, tmp_path / "folder"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    configuration_path().parent.mkdir(parents=True)
    configuration_path().write_text('sources = ["search"]\njobs = 1\n')

    def run(command):
        result = subprocess.run(
            ["bash", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert result.returncode == 0, f"{command}\n{result.stderr}"

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if commands_on(page)], ids=name_of)
def test_the_commands_shown_work(page, shell):
    commands = commands_on(page)
    if any("work.json" in command for command in filter(is_run, commands)):
        shell("srtui fit data.csv --formula 'a*x' --session work.json")  # so it has a second row
    for command in commands:
        if is_run(command):
            assert command.startswith("srtui "), f"say in NOT_RUN why not to run: {command}"
            shell(command)
        elif words := arguments_of_srtui(command):
            parse(main, "srtui", words)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name_of)
def test_the_python_shown_runs(page, shell):
    Path("shown.py").write_text("\n".join(blocks(page, "python")))
    shell("python shown.py")
