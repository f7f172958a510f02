import numpy as np
import pytest

from srtui.engine.data.reader import parse_table
from tests.tables.fuzzing import check
from tests.tables.writing import saved_table


def assert_read_back(seed):
    saved = saved_table(seed)
    columns = parse_table(saved.content, "data").numeric
    np.testing.assert_array_equal([column.values for column in columns], saved.columns)
    if saved.names:
        assert [column.name for column in columns] == saved.names
        assert [column.unit for column in columns] == saved.units


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_what_is_written_in_any_dialect_is_read_back(first):
    for seed in range(first, first + 50):
        assert_read_back(seed)


def test_a_megabyte_of_spaces_above_the_rows_does_not_hang():
    assert parse_table(b"x" + b" " * 10**6 + b"y z\n1,2,3,4\n5,6,7,8\n", "data").rows == 2


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(first):
    for seed in range(first, first + 50):
        check(seed)
