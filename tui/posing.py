"""Actions that change the problem: its columns, its rows and its loss."""

from collections.abc import Callable

import numpy as np

from srtui.engine.aim import Aim, Loss
from srtui.engine.amending import amended, spellings
from srtui.engine.arrays import Floats
from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.printing import to_text
from srtui.engine.formula.tree import Number
from srtui.engine.run import events
from srtui.engine.text import counted, listed
from srtui.engine.wishes import Wishes, posed
from srtui.tui.desk import Action, Desk
from srtui.tui.dialogs import Checklist, Choice
from srtui.tui.entry import CALLS, Entry

_MOST_DESCRIBED, _MOST_LEVELS = 6, 8
_LOSSES: dict[Loss, str] = {
    "auto": "infer whether the noise grows with the value; set a few outliers aside",
    "plain": "least squares",
    "relative": "each miss as a share of the row's value",
    "robust": "least squares, with up to a third of the rows set aside",
    "weighted": "each miss over the row's uncertainty, from a column",
}


def grant(desk: Desk, wishes: Wishes, before: Aim | None = None) -> None:
    """It raises a mistake in the wishes, and then nothing changes."""
    work = desk.snapshot.work
    aim = posed(wishes, work.table, before or work.aim).aim
    desk.send(events.ChangeAim(aim))
    desk.messages.remark("The problem is changed. Press u to undo." if aim != work.aim else "")


def grant_or_say(desk: Desk, wishes: Wishes, before: Aim | None = None) -> None:
    try:
        grant(desk, wishes, before)
    except SrtuiError as error:
        desk.messages.notice(f"The problem stays as it was: {error}")


def _table(desk: Desk) -> Table:
    return amended(desk.snapshot.work.table, desk.snapshot.work.aim)


def _choose_column(
    desk: Desk, question: str, names: list[str], first: str | None, chosen: Callable[[str], None]
) -> None:
    def answered(choice: int | None) -> None:
        if choice is not None:
            chosen(names[choice])

    place = names.index(first) if first in names else 0
    desk.ask(Choice(question, [[name] for name in names], "cancel", place), answered)


def _target(desk: Desk) -> None:
    work = desk.snapshot.work

    def turn_to(name: str) -> None:
        grant_or_say(desk, Wishes(target=name), work.last_aim_for(name))

    names = [column.name for column in _table(desk).numeric]
    _choose_column(desk, "Which column is the target?", names, work.aim.target, turn_to)


def _inputs(desk: Desk) -> None:
    aim = desk.snapshot.work.aim
    usable = (c.name for c in _table(desk).columns if c.has_values)
    names = [name for name in usable if name not in (aim.target, aim.uncertainty)]

    def answered(chosen: list[str] | None) -> None:
        if chosen:
            grant_or_say(desk, Wishes(inputs=chosen))
        elif chosen is not None:
            desk.messages.remark("The inputs stay as they were: a formula needs at least one.")

    desk.ask(Checklist("Which columns may a formula use?", names, aim.inputs), answered)


def _derive(desk: Desk) -> None:
    problem, symbols = desk.snapshot.problem, list(spellings(_table(desk)))
    first = problem.inputs[0].symbol
    desk.ask(
        Entry(
            "A new column, as name = formula",
            lambda line: grant(desk, Wishes(derive=[line])),
            hints=[
                f"Columns: {listed(symbols)}",
                f"For example:  log_{first} = log({first})",
                "It becomes an input, unless it uses the target. Press t to make it the target.",
                "A name again corrects its column, or with no formula removes it.",
            ],
            words=[*symbols, *CALLS],
        )
    )


def _values_in_words(values: Floats) -> str:
    """Its levels, if it has few, and otherwise its range."""
    known = values[np.isfinite(values)]
    levels = np.unique(known[: _MOST_LEVELS * 1000])
    if len(levels) <= _MOST_LEVELS and np.isin(known, levels).all():
        return ", ".join(to_text(Number(level)) for level in levels.tolist())
    return f"{known.min():.4g} to {known.max():.4g}"


def _where(desk: Desk) -> None:
    table, first = _table(desk), desk.snapshot.problem.inputs[0]
    hints = [f"{c.symbol}: {_values_in_words(c.values)}" for c in table.numeric[:_MOST_DESCRIBED]]
    example = f"{first.symbol} >= {first.values[0]:.4g}"
    desk.ask(
        Entry(
            "Use only the rows where",
            lambda line: grant(desk, Wishes(where=line)),
            text=desk.snapshot.work.aim.where or "",
            hints=[*hints, f"For example:  {example}    Join with and, or, not. Empty: all rows."],
            words=list(spellings(table)),
        )
    )


def _leave_out(desk: Desk) -> None:
    if (row := desk.plots.picked_row) is None:
        desk.plots.pick_worst()
        desk.messages.remark("The worst row is marked. Press o to leave it out, ← → for another.")
        return
    rows = [earlier + 1 for earlier in (*desk.snapshot.work.aim.left_out, row)]
    grant_or_say(desk, Wishes(leave_out=rows))


def _restore_rows(desk: Desk) -> None:
    count = len(desk.snapshot.work.aim.left_out)
    grant_or_say(desk, Wishes(leave_out=()))
    desk.messages.remark(f"Brought back {counted(count, 'row')}.")


def _loss(desk: Desk) -> None:
    aim, losses = desk.snapshot.work.aim, list(_LOSSES)

    def weigh_by(name: str) -> None:
        grant_or_say(desk, Wishes(loss="weighted", uncertainty=name))

    def answered(choice: int | None) -> None:
        if choice is not None and losses[choice] == "weighted":
            names = [c.name for c in _table(desk).numeric if c.name != aim.target]
            question = "Which column holds the target's uncertainty?"
            _choose_column(desk, question, names, aim.uncertainty or names[-1], weigh_by)
        elif choice is not None:
            grant_or_say(desk, Wishes(loss=losses[choice]))

    choices = [[loss, meaning] for loss, meaning in _LOSSES.items()]
    desk.ask(Choice("How is a miss measured?", choices, "cancel", losses.index(aim.loss)), answered)


def _units(desk: Desk) -> None:
    columns = _table(desk).numeric

    def answered(choice: int | None) -> None:
        if choice is not None:
            name = (column := columns[choice]).name
            entry = Entry(
                f"The unit of {name}",
                lambda line: grant(desk, Wishes(units={name: line})),
                text=column.unit or "",
                hints=["For example:  m/s^2   kg·m²   °C    1 is a pure number; empty is unknown."],
                is_replaced=True,
            )
            desk.ask(entry)

    choices = [[f"{column.symbol}: {column.unit or 'not known'}"] for column in columns]
    desk.ask(Choice("Which column's unit?", choices, "cancel"), answered)


POSING = (
    Action("t", "Target", "Choose another target. The work on each one is kept.", _target),
    Action("i", "Inputs", "Choose the inputs, or drop one.", _inputs),
    Action("d", "Derive a column", "Derive a column, as an input or a target.", _derive),
    Action(
        "w", "Filter the rows", "Filter the rows: use only those where a condition holds.", _where
    ),
    Action(
        "o",
        "Leave out an outlier",
        "Mark the worst row; again, leave the marked row out.",
        _leave_out,
    ),
    Action(None, "Bring back left-out rows", "Use every row that o left out.", _restore_rows),
    Action("m", "Loss", "Measure misses as plain, relative, robust or weighted.", _loss),
    Action("U", "Units", "Give a column its unit.", _units),
)
