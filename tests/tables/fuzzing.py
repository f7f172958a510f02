"""Feed the reader damaged files: `python -m tests.tables.fuzzing SECONDS [FIRST_SEED]`."""

import io
import itertools
import json
import random
import sys
import time
import traceback
from contextlib import suppress

import numpy as np
from rich.console import Console

from srtui.engine.aiming import choose_aim
from srtui.engine.data.reader import parse_table
from srtui.engine.data.reading import Reading
from srtui.engine.errors import SrtuiError
from srtui.engine.inspection import first_value
from srtui.tui.data_page import data_page
from tests.tables.specimens import SPECIMENS
from tests.tables.writing import damaged, saved_table

_FLAGS = {
    "separator": [",", ";", "\t", " ", ":"],
    "comment": ["", "#", "1", "\\", "é "],
    "lines": [(2, None), (1, 3), (4, 9), (3, 3), (900, None)],
    "header": [0, 1, 2, 5, 900],
    "unit_row": [0, 1, 2, 900],
    "decimal": ["point", "comma"],
    "missing": [("0.5",), ("t", "")],
    "kind": [((place, kind),) for place in "12" for kind in ("date", "text", "number", "index")],
    "dates": ["dmy", "ymd"],
    "clock": ["m:s"],
    "encoding": ["latin-1", "utf-16", "hex"],
}


def case(seed):
    draw = random.Random(seed)
    specimen = draw.choice(list(SPECIMENS.values()))[0].encode()
    content = draw.choice([specimen, saved_table(seed).content])
    flags = draw.sample(sorted(_FLAGS), draw.choice([0, 0, 1, 2]))
    return damaged(content, seed), Reading(**{flag: draw.choice(_FLAGS[flag]) for flag in flags})


def check(seed):
    """A file is refused with a message, or gives a sound table that can be shown."""
    content, reading = case(seed)
    try:
        table = parse_table(content, "data", reading, for_prediction=seed % 5 == 0)
    except SrtuiError:
        return
    assert table.rows
    assert len({column.symbol for column in table.columns}) == len(table.columns)
    for column in table.columns:
        assert column.symbol.isidentifier()
        assert len(column.values) == table.rows and not np.isinf(column.values).any()
        json.dumps(first_value(column), allow_nan=False)
    aim, page = None, io.StringIO()
    with suppress(SrtuiError):
        aim = choose_aim(table)
    Console(file=page).print(data_page(table, aim, 10))
    assert "\x1b" not in page.getvalue()


def main(seconds, first_seed=0):
    end, faults = time.monotonic() + seconds, set()
    for seed in itertools.count(first_seed):
        began = time.process_time()
        try:
            check(seed)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = [frame for frame in frames if "site-packages" not in frame.filename][-1]
            if (fault := f"{place.filename}:{place.lineno} {type(error).__name__}") not in faults:
                faults.add(fault)
                print(f"seed {seed}: {fault}: {str(error)[:200]}")
        if time.process_time() - began > 2:
            print(f"seed {seed}: slow")
        if time.monotonic() > end:
            print(f"{seed + 1 - first_seed:,} files, {len(faults)} faults")
            return bool(faults)
    return None


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
