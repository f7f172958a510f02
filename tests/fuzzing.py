"""Mutated input for our own parsers, and what must hold for whatever they take."""

import json
from contextlib import suppress
from functools import cache, reduce
from operator import getitem
from pathlib import Path

import numpy as np

from srtui.engine.errors import SrtuiError
from srtui.engine.formula.canonical import key_of
from srtui.engine.formula.conditions import parse_condition, truth
from srtui.engine.formula.operators import SPELLINGS
from srtui.engine.formula.parse import parse_saved
from srtui.engine.formula.printing import to_sympy_text, to_text
from srtui.engine.formula.tree import constant_names, with_values
from srtui.engine.opro.replies import skeleton_in
from srtui.engine.run.inquiry import Inquiry
from srtui.engine.user_formula import user_proposal
from srtui.engine.wording import result_in_words, rivals_in_words, terms_in_words
from srtui.models.botfip import trees
from srtui.sessions.loading import load_session, read_record
from srtui.sessions.report import json_report
from srtui.sessions.schema import SessionRecord
from tests.support import problem_of, table_of

COLUMNS = {"x": np.linspace(0.5, 3, 9), "z": np.linspace(-1, 1, 9) ** 3, "y": np.arange(9.0)}
LEAVES = "x z x z a b c pi 0 1 2 -1 0.5 3 1e308 1e-320 1e18 0.0 x² π".split()  # noqa: SIM905
SCRAPS = [
    *SPELLINGS,
    *LEAVES,
    *"()(),;=<?.eE_⁻²½①٣ｘªµℌ−×y",
    *("<=", "==", "!=", "⁹⁹⁹", " fix ", " and ", " or ", " not "),
    *(" ", "\n", "\0", "\x1b[2J", "\u202e", "\u0301", "\udc80", "[/b]", "9" * 400, "; a=1", "; a>"),
]
ODD_VALUES = [
    *(None, True, 0, -1, 1, 5e-324, 1e308, -1e308, 2**63, 10**400, [], {}, [[]], [0, 0], [None]),
    *("", "\0", "t", "T", "T (°C)", "1/0", "t**t**t", "\x1b]0;x\a[/b]", "weighted", "rejected"),
    *(["t", "t"], [["t", "t"]], [["u", "t*t"]], [["t", "m^"]], ["t"], [10**6], "a*?(t)", "t > 1"),
]


def is_taken(use, given, folder):
    try:
        use(given, folder)
    except SrtuiError:
        return False
    return True


def mutated(parts, scraps, chance):
    for _ in range(chance.choice([0, 0, 1, 1, 2, 5])):
        start = chance.randint(0, len(parts))
        end = start + chance.choice([0, 1, 1, 4])
        repeated = parts[start:end] * chance.choice([2, 39, 99, 3000])
        parts[start:end] = chance.choice([[], [chance.choice(scraps)], repeated])
    return parts


def draw_formula(chance):
    def grown(levels):
        if not levels or chance.random() < 0.15:
            return [chance.choice(LEAVES)]
        if chance.random() < 0.3:
            return [chance.choice(list(SPELLINGS)), "(", *grown(levels - 1), ")"]
        sign = chance.choice(["+", "-", "*", "/", "**", "*", "+", "*-"])
        parts = [*grown(levels - 1), sign, *grown(levels - 1)]
        return ["(", *parts, ")"] if chance.random() < 0.5 else parts

    parts = grown(chance.randint(1, 6))
    if chance.random() < 0.1:
        parts += [chance.choice(["<", "=", ">="]), *grown(2), " or ", *grown(1), "<1"]
    return "".join(mutated(parts, SCRAPS, chance))


@cache
def _posed():
    return table_of(COLUMNS), problem_of(COLUMNS)


def use_formula(text, _):
    """As a condition, as a model's reply and as the user's formula."""
    table, problem = _posed()
    with suppress(SrtuiError):
        truth(parse_condition(text, problem.variables), problem.columns, problem.rows)
    with suppress(SrtuiError):
        _check_skeleton(skeleton_in(text, problem, problem.variables), problem)
    _check_skeleton(user_proposal(text, {}, table, problem).skeleton, problem)


def _check_skeleton(skeleton, problem):
    try:
        saved = parse_saved(to_text(skeleton), problem.variables)
    except SrtuiError as error:
        raise AssertionError(f"it would not load from a session: {error}") from error
    assert to_text(saved) == to_text(skeleton), "it would load with another key"
    assert key_of(problem.canonical(skeleton)) and to_sympy_text(skeleton)
    problem.predict(with_values(skeleton, dict.fromkeys(constant_names(skeleton), 1.5)))


def draw_sequence(chance):
    symbols, wanted = [trees.AFFINE], 1
    while wanted:
        may_branch = len(symbols) < 20 and chance.random() < 0.7
        symbols.append(chance.choice([s for s, n in trees.ARITY.items() if bool(n) == may_branch]))
        wanted += trees.ARITY[symbols[-1]] - 1
    if chance.random() < 0.5 and (tree := trees.tree_of(symbols)):
        symbols = trees.sequence_of(tree)
    return mutated(symbols, [*trees.ARITY, trees.END, "[EOS]", "[PAD]", ""], chance)


def use_sequence(sequence, _):
    if (tree := trees.tree_of(sequence)) is None:
        raise SrtuiError("irregular")
    assert sequence in (trees.sequence_of(tree), trees.symbols_of(tree))
    assert len(constant_names(trees.skeleton_of(tree))) == trees.constant_count(tree)
    assert trees.family_of(tree)


@cache
def _session_text():
    """With every field written out."""
    fixture = Path(__file__).with_name("sessions") / "version_1.json"
    return read_record(fixture, SessionRecord).model_dump_json()


def draw_changes(chance):
    """Places in a session file, each with a new value."""

    def place():
        node, path = json.loads(_session_text()), []
        while node and isinstance(node, dict | list) and not (path and chance.random() < 0.1):
            keys = list(node) if isinstance(node, dict) else range(len(node))
            if not path:  # most of the file lies there
                keys += ["studies"] * 8 + ["problem", "data"] * 2
            path.append(chance.choice(["candidates", *keys] if "tried" in keys else keys))
            node = node[path[-1]]
        return path

    return [(place(), chance.choice(ODD_VALUES)) for _ in range(chance.choice([1, 1, 2]))]


def use_changes(changes, folder):
    record = json.loads(_session_text())
    for (*parents, last), value in changes:
        with suppress(LookupError, TypeError):  # the first change has removed the place
            reduce(getitem, parents, record)[last] = json.loads(json.dumps(value))
    (path := folder / "fuzzed.json").write_text(json.dumps(record))
    snapshot = Inquiry(load_session(path).work).snapshot()
    json_report(snapshot, path)
    terms_in_words(snapshot.problem.aim)
    rivals_in_words(snapshot)
    for candidate in snapshot.shown:
        result_in_words(snapshot, candidate)


TARGETS = {
    "formula": (draw_formula, use_formula),
    "ots": (draw_sequence, use_sequence),
    "session": (draw_changes, use_changes),
}
