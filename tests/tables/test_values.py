"""Sentinels, dates and the flags that override each guess."""

import math

import pytest

from srtui.engine.aiming import choose_aim
from srtui.engine.data.reader import parse_table
from srtui.engine.data.reading import Reading
from srtui.engine.errors import SrtuiError


def read(text, **flags):
    return parse_table(text.encode(), "data.csv", Reading(**flags))


def first_column(cells, header="when", **flags):
    lines = "".join(f'"{cell}",{row}.5,{row * row}\n' for row, cell in enumerate(cells))
    return read(f"{header},u,y\n{lines}", **flags).columns[0]


def plain(column):
    return [None if math.isnan(value) else value for value in column.values.tolist()]


@pytest.mark.parametrize(
    ("cells", "dropped"),
    [
        ([315.7, -99.99, 317.5, 316.1, 318.2], [-99.99]),
        ([-3.5, 12, -9999, 8, 20], [-9999]),
        ([-30, 12, -999, 8, 20, -99.9, 3], [-999]),
        ([1012, 9999, 1009, 9999, 1015], [9999]),
        ([0.1, 0.2, 9.9e37, 0.4, 0.3], [9.9e37]),
        ([-200, -200, -200, *range(5, 20)], [-200]),
        ([*range(-200, 1200, 100)] * 3, []),
        ([-120, -99, -80, -60, -40], []),
        ([-99, -80, -60, -40, -20], []),
        ([1, 10, 100, 500, 999], []),
        ([9.99, 19.99, 49.99, 99.99, 29.99], []),
        ([2, 1, 0, -1, 3], []),
        ([6e24, 3.3e23, 1.9e27, 5.7e26, 1e30], []),
    ],
)
def test_a_sentinel_is_missing_only_far_outside_its_column(cells, dropped):
    assert plain(first_column(cells, "x")) == [None if c in dropped else c for c in cells]
    assert plain(first_column(cells, "x", keep_sentinels=True)) == cells


@pytest.mark.parametrize(
    ("cells", "timeline", "values"),
    [
        (["2024-02-28", "2024-03-01", "2024-03-03"], "day since 2024-02-28", [0, 2, 4]),
        (["3/5/2024", "3/13/2024", "3/1/2024"], "day since 2024-03-01", [4, 12, 0]),
        (["30/04/2024", "01/05/2024", "02/05/2024"], "day since 2024-04-30", [0, 1, 2]),
        (["01.02.24", "02.02.24", "04.02.24"], "day since 2024-02-01", [0, 1, 3]),
        (["5 Mar 2024", "6-Mar-24", "March 8, 2024"], "day since 2024-03-05", [0, 1, 3]),
        (["2024-01", "2024-02", "2024-03"], "day since 2024-01-01", [0, 31, 60]),
        (["2000-01-01", "2004-01-01", "2020-01-01"], "year since 2000-01-01", [0, 4, 20]),
        (["2024-01-01", "NA", "soon", "2024-01-02"], "day since 2024-01-01", [0, None, None, 1]),
        (
            ["2024-03-31T01:30:00+01:00", "2024-03-31T03:30:00+02:00", "2024-03-31T12:30:00Z"],
            "h since 2024-03-31 00:30:00 UTC",
            [0, 1, 12],
        ),
        (
            ["1/13/2024 11:59:00 AM", "1/13/2024 12:00:30 PM", "1/13/2024 12:01:00.5 PM"],
            "s since 2024-01-13 11:59:00",
            [0, 90, 120.5],
        ),
        (
            ["Mon Jan 15 10:00:00 2024", "Mon Jan 15 10:30:00 2024", "Mon Jan 15 11:00:00 2024"],
            "min since 2024-01-15 10:00:00",
            [0, 30, 60],
        ),
        (
            ["2024-01-15 10:00:00 EST", "2024-01-15 10:30:00 EST", "2024-01-15 11:00:00 EST"],
            "min since 2024-01-15 10:00:00",
            [0, 30, 60],
        ),
        (["23:30", "23:50", "00:10"], "min since 23:30:00", [0, 20, 40]),
        (["0:10.5", "1:00.0", "2:00.5"], "s since 00:00:10.500000", [0, 49.5, 110]),
    ],
)
def test_dates_count_from_the_earliest(cells, timeline, values):
    column = first_column(cells)
    assert (column.kind, column.full_unit, plain(column)) == ("date", timeline, values)


def test_digits_are_a_date_only_under_a_name_that_says_so():
    cells = [20240130, 20240131, 20240201]
    assert plain(first_column(cells, "date")) == [0, 1, 2]
    assert plain(first_column(cells, "count")) == cells


def test_a_date_is_an_input_and_not_the_default_target():
    aim = choose_aim(read("y,day\n1.5,2024-01-01\n2.5,2024-01-02\n4,2024-01-03\n"))
    assert (aim.target, aim.inputs) == ("y", ("day",))


def test_a_date_takes_the_time_of_day_beside_it():
    table = read("Date,Time,y\n2024-01-01,18:00,1\n2024-01-02,06:00,2\n2024-01-02,18:00,4\n")
    assert [plain(column) for column in table.columns[:2]] == [[0, 12, 24], [12, 0, 12]]


def test_dates_that_could_be_either_way_are_never_guessed():
    text = "day,y\n03/04/2024,1\n03/05/2024,2\n03/06/2024,4\n"
    with pytest.raises(SrtuiError, match=r"'03/04/2024' could have .* --dates dmy or --dates mdy"):
        read(text)
    assert plain(read(text, dates="mdy").columns[0]) == [0, 1, 2]
    assert plain(read(text, dates="dmy").columns[0]) == [0, 30, 61]
    assert plain(read(text.replace("day", "day (dd/mm/yyyy)")).columns[0]) == [0, 30, 61]
    beside_numbers = read(text.replace("\n", ",7\n").replace("y,7", "y,z"))
    assert beside_numbers.columns[0].kind == "text" and "--dates" in beside_numbers.notes[0]


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("x;y\n1;1,234\n2;2,345\n", {"decimal": "point"}, {"x": [1, 2], "y": [1234, 2345]}),
        ("x;y\n1;1,234\n2;2,345\n", {"decimal": "comma"}, {"x": [1, 2], "y": [1.234, 2.345]}),
        ("y\n1,25\n2,5\n", {"decimal": "comma"}, {"y": [1.25, 2.5]}),
        ("x:y\n1:2\n3:4\n", {"separator": ":"}, {"x": [1, 3], "y": [2, 4]}),
        ("x,y\n1,2\nC 9,9\n3,4\n", {"comment": "C"}, {"x": [1, 3], "y": [2, 4]}),
        ("x,y\n1,2\n3,4\n\nu,v\n5,6\n7,8\n", {"lines": (5, None)}, {"u": [5, 7], "v": [6, 8]}),
        ("x,y\n1,2\n3,4\n5,6\n", {"lines": (3, 4), "header": 1}, {"x": [3, 5], "y": [4, 6]}),
        ("10,20\n1,2\n3,4\n", {"header": 1}, {"10": [1, 3], "20": [2, 4]}),
        ("a,b\n1,2\n3,4\n", {"header": 0}, {"x1": [1, 3], "y": [2, 4]}),
        ("x,y\nm,s\n1,2\n3,4\n", {"header": 2, "unit_row": 0}, {"m": [1, 3], "s": [2, 4]}),
        ("x,y\n1,0\n3,4\n", {"missing": ("0",)}, {"x": [1, 3], "y": [None, 4]}),
        ("x,y\n1,0.0\n3,4\n", {"missing": ("0",)}, {"x": [1, 3], "y": [None, 4]}),
        ("x,y\n1,2\n3,4\n", {"kind": (("x", "text"),)}, {"y": [2, 4]}),
        ("id,y\n1,2\n2,4\n", {"kind": (("1", "number"),)}, {"id": [1, 2], "y": [2, 4]}),
        ("t,y\n1:00,2\n2:00,4\n", {"clock": "m:s"}, {"t": [0, 60], "y": [2, 4]}),
        ("t,y\n1:00,2\n2:00,4\n", {"date_unit": "h"}, {"t": [0, 1], "y": [2, 4]}),
    ],
)
def test_a_flag_overrides_each_guess(text, flags, expected):
    assert {column.name: plain(column) for column in read(text, **flags).numeric} == expected


def test_a_kind_that_no_cell_has_is_refused():
    with pytest.raises(SrtuiError, match="no cell of 'x' can be read as its --kind, date"):
        read("x,y\n1.5,2\n3.5,4\n", kind=(("x", "date"),))


def test_a_stated_row_of_units_and_encoding():
    content = "путь,y\nшаг,раз\n1,2\n3,4\n".encode("cp1251")
    table = parse_table(content, "data.csv", Reading(encoding="cp1251", header=1, unit_row=2))
    assert [(c.name, c.unit) for c in table.columns] == [("путь", "шаг"), ("y", "раз")]


def test_every_line_that_is_no_row_is_accounted_for():
    table = read("My run\nx,y\n1,2\n# paused\n2,4\nx,y\n3,6\nTotal,12\n\nSigned, Ada\n")
    assert [(s.first, s.why) for s in table.account.skipped] == [
        (1, "preamble"),
        (4, "comment"),
        (6, "repeated header"),
        (8, "summary"),
        (10, "footer"),
    ]


def test_an_odd_line_far_down_a_large_file_is_noticed():
    rows = [f"{row},{row}.5" for row in range(200_000)]
    rows[190_000:190_002] = ["190000,oops", "# paused"]
    table = read("\n".join(["x,y", *rows]))
    assert table.rows == 199_999 and math.isnan(table.columns[1].values[190_000])
    assert table.account.skipped[0].first == 190_003
