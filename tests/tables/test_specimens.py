import math

import pytest

from srtui.engine.data.reader import parse_table
from tests.tables.specimens import SPECIMENS


def summary(table):
    columns = [column for column in table.columns if column.kind == "number"]
    first = [None if math.isnan(column.values[0]) else column.values[0] for column in columns]
    return "|".join(column.name for column in columns), table.rows, first


@pytest.mark.parametrize("name", SPECIMENS)
def test_a_file_reads_with_no_flags(name):
    text, expected = SPECIMENS[name]
    for saved in (text.encode(), text.replace("\n", "\r\n").encode("utf-16")):
        assert summary(parse_table(saved, "data.txt")) == expected
