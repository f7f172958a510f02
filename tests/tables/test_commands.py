"""`srtui inspect`, the data pane, and dates through sessions, predictions and exports."""

import csv
import gzip
import json
from pathlib import Path

import ironcalc
import pytest
from click.testing import CliRunner

from srtui.cli import main
from srtui.engine.data.reader import parse_table
from srtui.engine.data.reading import Reading
from srtui.sessions.data_records import DataRecord, data_record, embedded_table
from srtui.sessions.exports.exporter import export
from tests.exports.fits import fitted
from tests.tui.showing import showing, until

LOG = (
    "Run 7\n,day,who,T (K),spare,y\n0,2024-01-30,Ada,290.5,,1\n1,2024-01-31,,-9999,,3\n"
    "2,2024-02-02,Bob,291.5,,7\n3,2024-02-03,Ada,292.5,,9\n4,2024-02-05,Ada,290.0,,13\n"
)
HOSTILE = "\x1b]0;title\x07\x1b[31m[red]a[/s]\x9b2J"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def srtui(*arguments, given=None):
    return CliRunner().invoke(main, arguments, given, catch_exceptions=False)


def test_inspect_reports_each_column_of_gzip_on_standard_input():
    report = json.loads(srtui("inspect", "-", "--json", given=gzip.compress(LOG.encode())).stdout)
    keys = ("name", "unit", "kind", "missing", "first")
    assert report["rows"] == 5
    assert [tuple(column[key] for key in keys) for column in report["columns"]] == [
        ("index", None, "index", 0, 0),
        ("day", "day", "date", 0, "2024-01-30"),
        ("who", None, "text", 1, "Ada"),
        ("T (K)", "K", "number", 1, 290.5),
        ("spare", None, "empty", 5, None),
        ("y", None, "number", 0, 1),
    ]
    assert report["skipped"] == [{"first": 1, "last": 1, "why": "preamble", "text": "Run 7"}]


def test_inspect_says_what_was_left_out_and_takes_flags():
    page = srtui("inspect", "-", given=LOG).stdout
    assert "counts in day since 2024-01-30" in page and "1 row with no 'T (K)': 2" in page
    flags = "--keep-sentinels", "--lines", "-6", "--kind", "day=text", "--separator", "comma"
    page = srtui("inspect", "-", *flags, given=LOG).stdout
    assert "4 rows" in page and "left out" not in page and "counts in" not in page


@pytest.mark.parametrize("flag", ["--lines=9-3", "--kind=x", "--separator=??", "--header=-1"])
def test_a_bad_flag_is_named(flag):
    result = srtui("inspect", "-", flag, given=LOG)
    assert result.exit_code == 2 and flag.partition("=")[0] in result.stderr


def hostile_table():
    rows = "".join(f"{HOSTILE},{n},{HOSTILE if n == 2 else n * n}\n" for n in range(6))
    return f"{HOSTILE}\nwho,x {HOSTILE},y [{HOSTILE[:9]}]\n{rows}"


def test_escapes_and_markup_are_printed_as_text():
    path = Path(f"{HOSTILE.replace('/', '')}.csv")
    path.write_text(hostile_table())
    for flags in ([], ["--json"], ["--sheet", HOSTILE], ["--kind", f"{HOSTILE}=text"]):
        output = CliRunner().invoke(main, ["inspect", str(path), *flags], color=True).output
        assert "[red]a" in output and not set(output) & set("\x1b\x07\x9b")


async def test_the_pane_shows_hostile_text_as_text():
    snapshot, _ = fitted(parse_table(hostile_table().encode(), HOSTILE), "a")
    async with showing(snapshot, size=(160, 48)) as pilot:
        await pilot.press("D")
        assert "\x1b" not in await until(pilot, "Lines skipped", "[red]a[/s]")


async def test_the_app_tells_of_sentinels_and_d_shows_the_rest():
    snapshot, _ = fitted(parse_table(LOG.encode(), "log.csv"), "a*day + b")
    async with showing(snapshot, size=(80, 40)) as pilot:
        await until(pilot, "Read -9999 in 'T (K)' as missing.")
        await pilot.press("D")
        await until(pilot, "5 rows", "day since 2024-01-30", "1 row with no 'T (K)': 2", "Run 7")


def test_a_session_keeps_how_its_file_was_read():
    table = parse_table(LOG.encode(), "log.csv", Reading(lines=(2, None), date_unit="h"))
    saved = data_record(table, Path("log.csv")).model_dump_json()
    again = embedded_table(DataRecord.model_validate_json(saved))
    assert (again.reading, again.account) == (table.reading, table.account)
    for old, new in zip(table.columns, again.columns, strict=True):
        assert vars(old) | {"values": None} == vars(new) | {"values": None}


def test_new_dates_count_from_the_origin_of_the_fit():
    Path("log.csv").write_text("day;y\n30/01/2024;1\n31/01/2024;3\n02/02/2024;7\n03/02/2024;9\n")
    fit = "--formula", "a*day + b", "--time", "0", "--sources", "search", "--session", "s.json"
    assert srtui("fit", "log.csv", "--date-unit", "h", *fit).exit_code == 0
    result = srtui("predict", "s.json", "-", given="day\n01/03/2024\n02/03/2024 12:00\n")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert [row["day"] for row in rows] == ["2024-03-01", "2024-03-02 12:00:00"]
    assert [float(row["prediction"]) for row in rows] == pytest.approx([63, 66])
    assert "h since 2024-01-30" in srtui("export", "s.json", "--to", "numpy").stdout
    report = json.loads(srtui("export", "s.json", "--to", "json").stdout)
    assert report["dates"] == {"day": "h since 2024-01-30"}
    refused = srtui("predict", "s.json", "-", given="day\n2025\n2026\n")
    assert "holds numbers in standard input, but the fit had dates" in refused.stderr


def test_a_spreadsheet_formula_takes_the_cells_of_date_and_time():
    rows = "".join(f"2024-01-0{n},0{n}:00,{50 * n - 49}\n" for n in range(1, 5))
    table = parse_table(f"Date,Time,y\n{rows}".encode(), "log.csv")
    formula = export(*fitted(table, "a*Date + b", loss="plain"), "spreadsheet")
    sheet = ironcalc.create("book", "en", "UTC")
    for place, cell in enumerate(["=DATE(2024,1,3)", "=3/24", formula.strip()], 1):
        sheet.set_user_input(0, 2, place, cell)
    sheet.evaluate()
    assert sheet.get_cell_value(0, 2, 3) == pytest.approx(101)
