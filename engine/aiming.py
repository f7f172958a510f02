"""Choose the target, inputs and loss that the user left open."""

import re
from collections.abc import Sequence

import numpy as np

from srtui.engine.aim import Aim, Loss
from srtui.engine.arrays import Floats
from srtui.engine.data.table import Column, Table
from srtui.engine.errors import SrtuiError

_WORD = (
    "err(?:or)?s?|unc|uncertainty|sigma|σ|sd|se|sem|std"
    "|st(?:d|andard)?_?(?:dev(?:iation)?|err(?:or)?)"
)
_SIDE = "(?:_?(?:lo|low|lower|hi|high|upper|minus|plus))?"
_OF_A_COLUMN = re.compile(
    rf"(.+?)(?:_(?:{_WORD})|err(?:or)?){_SIDE}|(?:(?:{_WORD}|[eu])_(?:in_|of_|on_)?|err|sigma|σ)(.+)"
)
_BARE = re.compile(rf"(?:{_WORD}){_SIDE}|±|\+/?-")


def choose_aim(
    table: Table,
    target: str | None = None,
    inputs: Sequence[str] | None = None,
    loss: Loss | None = None,
    uncertainty: str | None = None,
) -> Aim:
    uncertainties = _uncertainties(table.numeric)
    stated = [table.column(uncertainty)] if uncertainty else []
    given = [column for column in map(table.column, inputs or ()) if column not in stated]
    measured = [column for column in table.numeric if column not in (*uncertainties, *stated)]
    if target is not None:
        explained = table.column(target)
    elif free := [column for column in measured if column not in given and not column.made_from]:
        explained = ([column for column in free if column.kind != "date"] or free)[-1]
    else:
        raise SrtuiError(f"{table.name} has no column of numbers left to be the target")
    if explained in given:
        raise SrtuiError(f"'{explained.name}' cannot be both the target and an input")
    for column in given:
        if explained.name in column.made_from:
            raise SrtuiError(f"'{column.name}' is made from the target, so it cannot be an input")
    # An input made from the target would give it away. A derived target stands for the last
    # of the columns that it is made from.
    stands_for = [column.name for column in table.columns if column.name in explained.origins][-1]
    others = [column for column in measured if stands_for not in column.origins]
    chosen = given or _well_filled(others, explained.values)
    if not chosen:
        raise SrtuiError(f"{table.name} needs a column of numbers besides '{explained.name}'")

    # Of a lower and an upper error bar, neither alone is the row's weight.
    own = [column.name for column, owner in uncertainties.items() if owner is explained]
    if stated and (loss not in (None, "weighted") or explained in stated):
        raise SrtuiError("an uncertainty column needs the weighted loss, and is not the target")
    own = [column.name for column in stated] or own
    if loss == "weighted" and len(own) != 1:
        raise SrtuiError(
            f"a weighted loss needs --uncertainty, or a column '{explained.symbol}_err'"
        )
    if loss is None and len(own) == 1:
        loss = "weighted"
    loss = loss or "auto"
    in_order = tuple(column.name for column in table.columns if column in chosen)
    return Aim(explained.name, in_order, loss, own[0] if loss == "weighted" else None)


def _well_filled(columns: list[Column], beside: Floats) -> list[Column]:
    """Without those that are mostly blank where `beside` is not: they would cost most rows."""
    is_filled = np.isfinite(beside)
    counts = [np.count_nonzero(np.isfinite(column.values) & is_filled) for column in columns]
    half = np.count_nonzero(is_filled) / 2
    return [
        column for column, count in zip(columns, counts, strict=True) if count > half
    ] or columns


def _uncertainties(columns: list[Column]) -> dict[Column, Column]:
    """Each column of uncertainties, and the column that it belongs to."""
    owners = {re.sub("_(mean|avg|value)$", "", c.symbol.casefold()): c for c in columns}
    owners |= {column.symbol.casefold(): column for column in columns}
    owners |= {column.symbol: column for column in columns}
    found: dict[Column, Column] = {}
    for place, column in enumerate(columns):
        if np.nanmin(column.values) < 0:
            continue
        symbol = column.symbol.casefold()
        if named := _OF_A_COLUMN.fullmatch(symbol):
            start, end = named.span(1 if named[1] else 2)
            owner = owners.get(column.symbol[start:end]) or owners.get(symbol[start:end])
            if owner and owner is not column:
                found[column] = owner
                continue
        # sigma may be a stress and dy a step, so these must also look like error bars.
        owner = owners.get(column.symbol[1:]) if symbol[0] in "dδ" else None
        if _BARE.fullmatch(symbol) or _BARE.fullmatch(column.name):
            owner = found.get(columns[place - 1], columns[place - 1])
        if owner and place >= 2 and column.unit in (None, "%", owner.unit):
            spread = np.nanmax(owner.values) - np.nanmin(owner.values)
            if column.unit == "%" or np.nanmedian(column.values) < spread / 4:
                found[column] = owner
    return found
