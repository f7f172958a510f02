"""The wheel, installed outside the checkout, read-only, and with no network or cached model.

Its environment borrows the dependencies that the tests run on, and not their srtui.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.terminal import Terminal

CHECKOUT = Path(__file__).parents[2]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]
NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "*.gguf")
NO_NETWORK = """
import socket, sys

def refuse(event, arguments):
    is_connecting = event == "socket.connect" and arguments[0].family != socket.AF_UNIX
    if is_connecting or event == "socket.getaddrinfo":
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

sys.addaudithook(refuse)
"""


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@dataclass
class Install:
    folder: Path
    home: Path

    def run(self, program, *arguments):
        command = [self.folder / "bin" / program, *arguments]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    # From a copy, since a build leaves files behind, and takes in those of earlier builds.
    folder = tmp_path_factory.mktemp("wheel")
    source = shutil.copytree(CHECKOUT, folder / "source", symlinks=True, ignore=NOT_SOURCE)
    pip("wheel", "--no-deps", "--no-index", "--no-build-isolation", "--wheel-dir", folder, source)
    shutil.rmtree(source)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    pip("--python", folder, "install", "--no-deps", "--no-index", "--ignore-installed", wheel)
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "no_network.py").write_text(NO_NETWORK)
    (packages / "borrowed.pth").write_text(f"{sysconfig.get_path('purelib')}\nimport no_network\n")
    subprocess.run(["chmod", "-R", "a-w", packages], check=True)
    before = stamps(packages / "srtui")
    yield Install(folder, tmp_path_factory.mktemp("home"))
    subprocess.run(["chmod", "-R", "u+w", packages], check=True)
    assert stamps(packages / "srtui") == before  # root writes whatever the modes say


@pytest.fixture
def install(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(installed.home))
    for name in list(os.environ):
        if name.startswith(("HF_", "XDG_CACHE", "PYTHONPATH")):
            monkeypatch.delenv(name)
    return installed


def test_the_wheel_holds_every_file_of_every_package_folder_and_no_other(wheel):
    expected = {
        str(Path(*package.split("."), path.relative_to(CHECKOUT / folder)))
        for package, folder in FOLDERS.items()
        for path in (CHECKOUT / folder).rglob("*")
        if path.is_file() and not NOT_SOURCE(path.parent, path.parts[-2:])
    }
    names = zipfile.ZipFile(wheel).namelist()
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert any(name.endswith("/LICENSE") for name in names)


def test_it_is_the_installed_srtui_that_runs(install):
    where = install.run("python", "-c", "import srtui.tui; print(srtui.tui.__file__)").stdout
    assert Path(where.strip()).is_relative_to(install.folder)
    assert PROJECT["project"]["version"] in install.run("srtui", "--version").stdout


def test_the_demo_gives_its_law_with_botfip_and_says_that_the_model_is_missing(install):
    result = install.run("srtui", "demo", "--iterations", "1", "--json", "--session", "work.json")
    report = json.loads(result.stdout)
    assert "exp(" in report["best"]["formula"] and report["best"]["r2"] > 0.999
    assert {candidate["source"] for candidate in report["candidates"]} == {"search", "botfip"}
    assert "huggingface.co cannot be reached" in result.stderr
    assert "Traceback" not in result.stderr

    install.run("srtui", "export", "work.json", "-o", "report.html")
    assert "data:image/svg" in Path("report.html").read_text()


def test_the_app_opens_with_its_styles(install, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(install.folder / "bin" / "python"))
    with Terminal("demo", "horizon", "--sources", "search") as terminal:
        terminal.wait_for("target d", "sqrt(", "Stopped", seconds=500)
        terminal.press("q")
        terminal.wait_for("Resume with")
        assert terminal.process.wait() == 0


def test_botfips_presets_load(install):
    code = "from srtui.models.botfip.settings import *; print(len([*map(read_settings, PRESETS)]))"
    assert int(install.run("python", "-c", code).stdout) == 2
