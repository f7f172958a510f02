"""Random tables saved in random dialects, and damage to them, for tests and the fuzzer."""

import gzip
import math
import random
from dataclasses import dataclass

_NAMES = ("t", "x", "mass", "Temp", "flow rate", "V_out", "Höhe", "p1", "signal", "angle", "rho")
_UNITS = ("s", "m/s", "kg", "°C", "µm", "mV", "Hz")
_MISSING = ("", "NA", "NaN", "#N/A", "n/a", "null", "-")
_FORMS = ("{:.2f}", "{:.4f}", "{:.6g}", "{:.5e}", "{!r}", "{:.0f}", "{:.4E}")
_PREAMBLES = (
    [],
    [],
    ["Cooling of a cup of tea"],
    ["# made by a script", "# on 2024-03-05, run 7"],
    ["Operator: Ada", "Gain: 5", "Started: 05.03.2024 10:11", ""],
    ["[Settings]", "Rate|100", "Range|2", "Mode|fast", "", "[Data]"],
)
_FOOTERS = ([], [], [""], ["", "End of run 7"], ["# done"], ["", "Source: a notebook, page 3"])
_SPLINTERS = (
    *(sign.encode() for sign in '",;\t|#%\n\r -+.:/()[]\\&$±\0\x1b\x0c\x85\u2028٣²\ufeff'),
    *(
        b"1e999",
        b"NaN",
        b"\xff",
        b"\xff\xfe",
        b"2024-02-30",
        b"25:61",
        b"9" * 400,
        b"\n\n",
        b"1,234",
    ),
)


@dataclass(frozen=True)
class Saved:
    content: bytes
    names: list[str] | None
    units: list[str | None]
    columns: list[list[float]]


def saved_table(seed: int) -> Saved:
    draw = random.Random(seed)
    width, height = draw.randint(2, 6), draw.choice([5, 8, 30, 200])
    separator = draw.choice([",", ",", ";", "\t", "|", " ", "aligned"])
    is_spaced = separator in (" ", "aligned")
    has_commas = separator != "," and draw.random() < 0.3
    missing = draw.choice(_MISSING[1:] if is_spaced else _MISSING)
    columns, cells = [], []
    for place in range(width):
        form, scale = draw.choice(_FORMS[:5] if not place else _FORMS), 10 ** draw.randint(0, 4)
        low = draw.choice([0, -1])
        texts = [form.format(scale * draw.uniform(low, 1)) for _ in range(height)]
        values = list(map(float, texts))
        texts = [text.replace(".", ",") if has_commas else text for text in texts]
        for row in draw.sample(range(height), draw.choice([0, 0, 1, height // 4]) if place else 0):
            texts[row], values[row] = missing, math.nan
        columns.append(values)
        cells.append(texts)
    rows = [list(row) for row in zip(*cells, strict=True)]

    pool = [name for name in _NAMES if not (is_spaced and " " in name)]
    names = draw.sample(pool, width) if draw.random() < 0.85 else None
    style = draw.choice(["{} ({})", "{} [{}]", "row", "", ""]) if names else ""
    units = [draw.choice(_UNITS) if style else None for _ in range(width)]
    top = [] if names is None else [names]
    if style == "row":
        top.append([f"({unit})" for unit in units])
    elif style:
        top = [names := [style.format(*pair) for pair in zip(names or [], units, strict=True)]]
    if not is_spaced and draw.random() < 0.2:
        top, rows = ([[f'"{cell}"' for cell in row] for row in part] for part in (top, rows))
    if not is_spaced and names and draw.random() < 0.2:
        top, rows = [["", *row] for row in top], [[str(n), *row] for n, row in enumerate(rows)]
    sign = " " if is_spaced else separator
    trail = sign * (draw.random() < 0.15)

    def line(row: list[str]) -> str:
        return sign.join(cell.rjust(24 * (separator == "aligned")) for cell in row) + trail

    body = list(map(line, rows))
    if draw.random() < 0.2:
        body.insert(draw.randrange(1, height), draw.choice(["", "# paused"]))
    mark = "# " * (draw.random() < 0.15)
    preamble = [text.replace("|", sign) for text in draw.choice(_PREAMBLES)]
    lines = [*preamble, *(mark + line(row) for row in top), *body, *draw.choice(_FOOTERS)]
    ending = draw.choice(["\n", "\r\n", "\r"])
    text = ending.join(lines) + draw.choice([ending, ""])
    content = text.encode(draw.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return Saved(gzip.compress(content) if draw.random() < 0.1 else content, names, units, columns)


def damaged(content: bytes, seed: int) -> bytes:
    draw = random.Random(seed)
    for _ in range(draw.choice([1, 2, 5, 20])):
        start = draw.randint(0, min(len(content), draw.choice([60, 10**6])))
        end = start + draw.choice([0, 0, 1, 3, 40, 10**6 * (draw.random() < 0.1)])
        other = draw.randint(0, len(content))
        piece = draw.choice([b"", draw.choice(_SPLINTERS), content[other : other + 50]])
        content = content[:start] + piece * draw.choice([1, 1, 1, 30]) + content[end:]
    return content
