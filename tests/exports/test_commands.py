import json
import os
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from click.testing import CliRunner

from srtui.cli import main
from srtui.sessions.exports.formats import FORMATS
from srtui.sessions.loading import Session
from srtui.sessions.saving import Saver
from srtui.sessions.schema import Settings
from srtui.sessions.store import Store
from tests.exports.fits import fitted
from tests.exports.test_documents import rows_of
from tests.support import csv_text

COLUMNS = {"t (s)": [1, 2, 3, 4, 5], "idle": [3, 1, 4, 1, 5], "m": [2, 1, 2, 3, 1]}
COLUMNS["d (m)"] = [4.1, 3.9, 12.1, 23.9, 10]


def saved(snapshot):
    path = Path("work.json")
    session = Session("id", snapshot.work, Settings(), Path("data.csv").resolve())
    saver = Saver(Store(path), session, None)
    saver.hear(snapshot)
    saver.close()


@pytest.fixture(autouse=True)
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text(csv_text(COLUMNS))
    saved(fitted(COLUMNS, "a*t*m", "3*t", loss="plain")[0])


def srtui(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def refusal(*arguments):
    result = srtui(*arguments)
    assert result.exit_code and not result.stdout and result.stderr.count("\n") == 1
    return result.stderr


def predicted(text, *options):
    Path("new.csv").write_text(text)
    result = srtui("predict", "work.json", "new.csv", *options)
    assert result.exit_code == 0, result.stderr
    return rows_of(result.stdout)


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_is_printed_and_names_no_folder(form, tmp_path):
    result = srtui("export", "work.json", "--to", form)
    assert result.exit_code == 0 and result.stdout_bytes
    assert (tmp_path.name.encode() in result.stdout_bytes) == (form == "json")
    assert sys.prefix.encode() not in result.stdout_bytes


def test_the_suffix_tells_the_format_if_it_can():
    assert srtui("export", "work.json", "-o", "fit.TEX", "--candidate", "2").exit_code == 0
    assert Path("fit.TEX").read_text() == "d = 3\\,t\n"
    assert "numpy, sympy" in refusal("export", "work.json", "-o", "fit.py")
    assert "give --to" in refusal("export", "work.json", "-o", "fit.txt")
    assert "give --to" in refusal("export", "work.json")
    assert "lists 2" in refusal("export", "work.json", "--to", "c", "--candidate", "3")
    assert "cannot write" in refusal("export", "work.json", "-o", "nowhere/fit.c")


def test_a_file_is_replaced_only_when_asked():
    Path("fit.json").write_text("mine")
    assert "--force" in refusal("export", "work.json", "-o", "fit.json")
    assert Path("fit.json").read_text() == "mine"
    assert srtui("export", "work.json", "-o", "fit.json", "--force").exit_code == 0
    assert json.loads(Path("fit.json").read_text())["rows"] == 5


def test_the_data_and_the_session_are_never_replaced():
    Path("new.csv").write_text("t,m\n1,2\n")
    Path("link.csv").symlink_to("data.csv")
    os.link("work.json", "twin.json")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    for name in ("data.csv", "link.csv", "work.json", "twin.json"):
        assert "never" in refusal("export", "work.json", "--to", "c", "-o", name, "--force")
    for name in ("new.csv", "data.csv", "work.json"):
        assert "never" in refusal("predict", "work.json", "new.csv", "-o", name, "--force")
    assert before == {path: path.read_bytes() for path in Path().glob("*.*")}


def test_no_picture_goes_to_a_terminal():
    arguments = ["-m", "srtui", "export", "work.json", "--to", "png"]
    output = pexpect.spawn(sys.executable, arguments, timeout=90).read()
    assert output.startswith(b"srtui: png is not text")


def test_help_imports_nothing_slow():
    script = "import sys, srtui.cli; print({'numpy', 'polars', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_predict_matches_by_name_and_flags_what_is_outside():
    rows = predicted("who,m,t [s]\nAnn,2,3\nBo,2,5.5\nCy,0,1\nDi,,2\nEd,3,5\n")
    assert list(rows[0]) == ["t (s)", "m", "prediction", "lower_95", "upper_95", "outside_range"]
    assert [row["outside_range"] for row in rows] == ["false", "true", "true", "", "false"]
    values = [float(row["prediction"] or "nan") for row in rows]
    assert values == pytest.approx([12, 22, 0, float("nan"), 30], rel=0.01, nan_ok=True)
    assert float(rows[0]["lower_95"]) < values[0] < float(rows[0]["upper_95"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("t\n2", [6]),
        ("t (s)\n1\n2\n", [3, 6]),
        ("m,t\n1,2\n", [6]),
        ("t,m\n2,\n", [6]),
        ("t\n\n1\nNA\n\n2\n\n", [None, 3, None, None, 6]),
        ('t\n""\n1\n# note\n2\n""\n', [None, 3, 6, None]),
        ("t\nnan\n1\nnan\n2\nnan\nnan\nnan\n3\n4\n5\n", [None, 3, None, 6, *[None] * 3, 9, 12, 15]),
        ("t\n1\n2\n3\noops\n4\n", [3, 6, 9, None, 12]),
        ("m,t\n,\n1,1\n,\n\nNA,NA\n2,\n1,2\n,\n", [None, 3, None, None, None, 6, None]),
        ("who,t\nAnn,\nBo,1\nCy,\nDi,2\nEd,\n", [None, 3, None, 6, None]),
        ("# a run\n\nt;m\ns;-\n1,5;2\n;\n2,5;1\n", [4.5, None, 7.5]),
        ("t m\nNA NA\n1 2\nNA 3\n2 2\n", [None, 3, None, 6]),
    ],
)
def test_predict_keeps_every_row_in_its_place(text, expected):
    rows = predicted(text, "--candidate", "2")
    assert [float(row["prediction"]) if row["prediction"] else None for row in rows] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,idle\n1,2\n", "needs a column 'm', but new.csv has t, idle"),
        ("t (min),m\n1,2\n", "'t' is in min in new.csv, but the fit had it in s"),
        ("t,m\nms,-\n1,2\n", "'t' is in ms"),
        ("t,t [s],m\n1,2,3\n", "several columns"),
        ("t,m\n1,heavy\n2,light\n", "'m' of new.csv does not hold numbers"),
    ],
)
def test_predict_says_what_does_not_match(text, message):
    Path("new.csv").write_text(text)
    assert message in refusal("predict", "work.json", "new.csv")


@pytest.mark.parametrize("unit", ["s", "sec", "seconds"])
def test_predict_takes_the_column_in_the_right_unit(unit):
    (row,) = predicted(f"t (min),t [{unit}]\n1,60\n", "--candidate", "2")
    assert row["prediction"] == "180.0"


def test_predict_on_files_without_headers():
    saved(fitted({"x1": [1, 2, 3], "x2": [2, 1, 5], "y": [-1, 1, -2]}, "x1 - x2")[0])
    assert [row["prediction"] for row in predicted("5,1\n7,2\n")] == ["4.0", "5.0"]
