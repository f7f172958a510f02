"""A formula as source code, at full precision.

Names from outside enter only as plain identifiers, or inside comments that they cannot end.
"""

import re
import unicodedata
from collections.abc import Callable
from string import ascii_uppercase

from srtui.engine.data.naming import made_unique, symbol_for
from srtui.engine.data.timeline import DAY, STEPS, Timeline
from srtui.engine.formula import printing
from srtui.engine.text import printable
from srtui.engine.wording import r2_in_words
from srtui.sessions.exports.result import Result
from srtui.sessions.exports.typeset import GREEK

# Beyond Python's keywords and our functions, which `symbol_for` avoids.
_TAKEN_IN_PYTHON = re.compile("np|special|float|sympy|formula")
_TAKEN_IN_C = re.compile(
    # Keywords, with those of C23, C++ and GNU.
    "alignas|alignof|asm|auto|bitand|bitor|bool|case|catch|char(8_t|16_t|32_t)?|co_[a-z]+|compl"
    "|concept|const(eval|expr|init)?|decltype|default|delete|do|double|enum|explicit|export|extern"
    "|false|float|friend|goto|inline|int|long|mutable|namespace|new|noexcept|nullptr|operator"
    "|private|protected|public|register|requires|restrict|short|signed|sizeof|static(_assert)?"
    "|struct|switch|template|this|thread_local|throw|true|typedef|typeid|typename|typeof(_unqual)?"
    "|union|unsigned|using|virtual|void|volatile|wchar_t|xor|[a-z]+_cast|(and|not|x?or)_eq"
    # Functions that we call, and macros of math.h and of compilers.
    r"|pow|fabs|NULL|S?NAN\w*|INFINITY|HUGE\w*|MAXFLOAT|(FP|MATH)_\w+|math_errhandling"
    r"|M_(E|PI|LN|LOG|SQRT|[12]_)\w*|linux|unix|i386"
)
_GREEK_IN_ASCII = {ord(letter): name for name, letter in GREEK.items()}
_FIRST_DATA_ROW = 2
_EPOCH_IN_A_SHEET = 25_569  # days
_CAVEAT = "+/- is one standard error, and assumes that this form is right."


def numpy_module(result: Result) -> str:
    names = _identifiers(result, symbol_for, _TAKEN_IN_PYTHON)
    formula = printing.to_code(result.candidate.skeleton, printing.NUMPY, names)
    arguments = {names[column.symbol]: result.described(column) for column in result.inputs}
    body = [_python_comment(line) for line in _heading(result)]
    for name, label in arguments.items():
        remark = f"  {_python_comment(label)}" * (label != name)
        body.append(f"{name} = np.asarray({name}, dtype=float){remark}")
    for name, value in result.candidate.values.items():
        body.append(f"{names[name]} = {float(value)!r}  {_python_comment(_about(result, name))}")
    return _lines(
        "import numpy as np",
        *["from scipy import special"] * ("special." in formula),
        f"\n\ndef predict({', '.join(arguments)}):",
        *(f"    {line}" for line in [*body, f"return {formula}"]),
    )


def sympy_script(result: Result) -> str:
    """Through `sympify`, which keeps 1/3 exact, and with symbols that hide SymPy's own N or I."""
    names = _identifiers(result, symbol_for, _TAKEN_IN_PYTHON)
    formula = printing.to_code(result.candidate.formula, printing.SYMPY, names)
    symbols = {names[column.symbol]: result.described(column) for column in result.inputs}
    known = ", ".join(f'"{name}": {name}' for name in symbols)
    return _lines(
        "import sympy\n",
        _python_comment(_heading(result)[0]),
        *(f'{n} = sympy.Symbol("{n}")  {_python_comment(label)}' for n, label in symbols.items()),
        f'formula = sympy.sympify("{formula}", {{{known}}})',
    )


def c_source(result: Result) -> str:
    names = _identifiers(result, _ascii_symbol, _TAKEN_IN_C)
    formula = printing.to_code(result.candidate.skeleton, printing.C, names)
    arguments = {names[column.symbol]: result.described(column) for column in result.inputs}
    return _lines(
        "#include <math.h>\n",
        *map(_c_comment, _heading(result)),
        *(_c_comment(f"{name}: {label}") for name, label in arguments.items() if name != label),
        f"double predict({', '.join(f'double {name}' for name in arguments) or 'void'})",
        "{",
        *(
            f"    const double {names[name]} = {float(value)!r};  "
            + _c_comment(_about(result, name))
            for name, value in result.candidate.values.items()
        ),
        f"    return {formula};",
        "}",
    )


def spreadsheet_formula(result: Result) -> str:
    cells = _cells(result)
    symbols = {column.name: column.symbol for column in result.snapshot.work.table.columns}
    spelled = dict(cells)
    for column in result.inputs:
        if timeline := column.timeline:
            clock = symbols.get(timeline.clock_column or "")
            moment = cells[column.symbol] + (f"+{cells[clock]}" if clock else "")
            spelled[column.symbol] = _counted(moment, timeline)
        elif column.has_percent_signs:
            spelled[column.symbol] = f"({cells[column.symbol]}*100)"
    return f"={printing.to_code(result.candidate.formula, printing.SPREADSHEET, spelled)}\n"


def _counted(moment: str, timeline: Timeline) -> str:
    """A sheet holds dates and times as days, and takes 12:30 for hours and minutes."""
    days = f"({moment})/60" if timeline.clock == "m:s" else moment
    origin = timeline.origin / DAY + _EPOCH_IN_A_SHEET * timeline.has_date
    return f"(({days}-({origin!r}))*{DAY / STEPS[timeline.unit]!r})"


def spreadsheet_legend(result: Result) -> str:
    cells = _cells(result)
    legend = ", ".join(
        f"{cells[column.symbol]} is {column.name if column.timeline else result.described(column)}"
        for column in result.inputs
    )
    return legend and f"{legend}."


def _cells(result: Result) -> dict[str, str]:
    """Where each input is in the first row under the header, with the data open as a sheet."""
    columns = (*result.snapshot.work.table.columns, *result.inputs)
    symbols = dict.fromkeys(column.symbol for column in columns)
    return {symbol: f"{_letters(place)}{_FIRST_DATA_ROW}" for place, symbol in enumerate(symbols)}


def _letters(place: int) -> str:
    """A to Z, then AA."""
    before, last = divmod(place, len(ascii_uppercase))
    return (_letters(before - 1) if before else "") + ascii_uppercase[last]


def _identifiers(
    result: Result, spell: Callable[[str], str], taken: re.Pattern[str]
) -> dict[str, str]:
    names = [*(column.symbol for column in result.inputs), *result.candidate.values]
    # A prefix, since some names are taken by how they begin.
    safe = (f"x_{name}" if taken.fullmatch(name) else name for name in map(spell, names))
    return dict(zip(names, made_unique(safe), strict=True))


def _ascii_symbol(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).translate(_GREEK_IN_ASCII)
    return symbol_for(letters.encode("ascii", "ignore").decode())


def _heading(result: Result) -> list[str]:
    target, data = result.described(result.problem.target), result.snapshot.work.table.name
    fit = f"{target}, fitted by srtui to {data} with R^2 = {r2_in_words(result.candidate.r2)}."
    return [fit, _CAVEAT] if result.candidate.values else [fit]


def _about(result: Result, constant: str) -> str:
    if constant in result.candidate.fixed:
        fact = "fixed"
    elif (error := result.candidate.standard_errors[constant]) is None:
        fact = "not determined"
    else:
        fact = f"+/- {error:.2g}"
    unit = result.units.get(constant)
    return f"{fact} ({unit})" if unit else fact


def _python_comment(text: str) -> str:
    return f"# {printable(text)}"


def _c_comment(text: str) -> str:
    parted = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)", " ", printable(text))
    return f"/* {parted} */"


def _lines(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)
