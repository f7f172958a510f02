"""Workbooks, Parquet and gzip, and the limits on what they may expand to."""

import gzip
import io
import subprocess
import sys
import zipfile
from datetime import date, datetime, time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from srtui.engine.data import limits
from srtui.engine.data.reader import parse_table, read_table
from srtui.engine.data.reading import Reading
from srtui.engine.errors import SrtuiError

# Allocations are capped, and not addresses, of which polars reserves many that it never uses.
_CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from srtui.cli import main
main(["inspect", sys.argv[1]])
"""


def numbers(table):
    return {column.name: column.values.tolist() for column in table.numeric}


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def parquet(frame):
    content = io.BytesIO()
    frame.write_parquet(content)
    return content.getvalue()


BOOK = workbook(
    Notes=[["Measured by Ada"]],
    First=[["Pendulum"], [], [None, "L\n(m)", "T"], *([None, n + 0.125, n * 1000] for n in (1, 2))],
    Second=[["day", "at", "y"], *([date(2024, 1, n), time(n), n / 3] for n in (1, 2))],
)


def test_the_first_sheet_with_numbers_is_read_and_the_others_are_named():
    table = parse_table(BOOK, "book.xlsx")
    assert numbers(table) == {"L (m)": [1.125, 2.125], "T": [1000, 2000]}
    assert "Read sheet 'First'; --sheet chooses another: Notes, Second." in table.notes


@pytest.mark.parametrize("sheet", ["Second", "second", "3"])
def test_a_sheet_is_chosen_by_name_or_number(sheet):
    table = parse_table(gzip.compress(BOOK), "book.xlsx.gz", Reading(sheet=sheet))
    assert numbers(table) == {"day": [0, 1], "at": [0, 60], "y": [1 / 3, 2 / 3]}


def test_a_sheet_that_is_not_there_is_refused():
    with pytest.raises(SrtuiError, match="no sheet 'Third'; it has Notes, First, Second"):
        parse_table(BOOK, "book.xlsx", Reading(sheet="Third"))


def test_parquet_keeps_its_types():
    frame = pl.DataFrame(
        {
            "when": [datetime(2024, 1, 1), datetime(2024, 1, 2, 12)],
            "who": ["a", None],
            "tags": [[1], [2]],
            "x (m)": pl.Series([0.1, 0.2], dtype=pl.Float32),
            "y": [1, 2],
        }
    )
    table = parse_table(parquet(frame), "data.parquet")
    assert numbers(table) == {"when": [0, 36], "x (m)": [0.1, 0.2], "y": [1, 2]}
    assert [column.kind for column in table.columns[:3]] == ["date", "text", "text"]


@pytest.mark.parametrize("stem", ["run[1]", "file:run", "*"])
def test_a_files_name_is_no_pattern_and_no_url(stem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pl.DataFrame({"x": [1.5, 2.5, 4], "y": [3.0, 5, 8]})
    for suffix, content in (("parquet", parquet(frame)), ("csv", frame.write_csv().encode())):
        (path := Path(f"{stem}.{suffix}")).write_bytes(content)
        assert numbers(read_table(path)) == frame.to_dict(as_series=False)


def test_the_index_that_pandas_saves_is_no_data():
    frame = pd.DataFrame({"x": [1.5, 2.5, 4], "y": [3.0, 5, 8]}, index=[3, 9, 4])
    book = io.BytesIO()
    frame.to_excel(book)
    for content in (frame.to_parquet(), frame.to_csv().encode(), book.getvalue()):
        assert numbers(parse_table(content, "data")) == frame.to_dict("list")


@pytest.mark.parametrize(
    "whole", [BOOK, parquet(pl.DataFrame({"x": range(99)})), gzip.compress(b"1,2\n" * 99)], ids=len
)
def test_a_file_cut_short_is_refused(whole):
    with pytest.raises(SrtuiError, match="damaged"):
        parse_table(whole[: len(whole) * 2 // 3], "data")


def _gzip_of_rows(path):
    path.write_bytes(gzip.compress(b"1,2\n" * 2**20) * 1000)


def _gzip_of_one_line(path):
    path.write_bytes(gzip.compress(b"1" * 2**24) * 300)


def _workbook_of_spaces(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=True) as part,
    ):
        for _ in range(limits.MOST_BYTES // 2**24 + 1):
            part.write(b" " * 2**24)


def _workbook_with_a_far_corner(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def _parquet_of_rows(path):
    pl.select(x=pl.repeat(1, limits.MOST_ROWS + 1, dtype=pl.Int8)).write_parquet(path)


def _parquet_of_one_long_text(path):
    texts = pd.Categorical.from_codes(np.zeros(50_000, int), ["x" * 100_000])
    pd.DataFrame({"x": np.ones(50_000), "text": texts}).to_parquet(path, store_schema=False)


def _too_wide(path):
    path.write_text((",".join(["1"] * (limits.MOST_COLUMNS + 1)) + "\n") * 3)


@pytest.mark.parametrize(
    ("write", "limit"),
    [
        (_gzip_of_rows, "20,000,000 rows"),
        (_gzip_of_one_line, "2 GiB"),
        (_workbook_of_spaces, "2 GiB"),
        (_workbook_with_a_far_corner, "5,000 columns"),
        (_parquet_of_rows, "20,000,000 rows"),
        (_parquet_of_one_long_text, "2 GiB"),
        (_too_wide, "5,000 columns"),
    ],
)
def test_a_small_file_that_expands_past_a_limit_is_refused_under_a_cap(tmp_path, write, limit):
    write(path := tmp_path / "data")
    assert path.stat().st_size < 20e6
    done = subprocess.run([sys.executable, "-c", _CAPPED, path], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith(f"more than the limit of {limit}\n")


def test_two_thousand_columns_are_read():
    lines = [
        [f"c{place}" for place in range(2000)],
        *(map(str, range(n, n + 2000)) for n in (1, 5)),
    ]
    table = parse_table("\n".join(map(",".join, lines)).encode(), "wide.csv")
    assert len(table.numeric) == 2000 and table.columns[-1].values.tolist() == [2000, 2004]
