"""What the user asks of a problem, by flag, key or argument, and the aim that results."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from srtui.engine.aim import OPERATOR_GROUPS, Aim, Limits, Loss
from srtui.engine.aiming import choose_aim
from srtui.engine.amending import amended, chosen_rows, derived_column, with_units
from srtui.engine.data.table import Table
from srtui.engine.errors import Mistake, SrtuiError
from srtui.engine.formula.operators import FUNCTIONS, SPELLINGS
from srtui.engine.formula.tree import size, variable_names
from srtui.engine.problem import Problem, pose
from srtui.engine.units import parse_unit
from srtui.engine.user_formula import user_template

BANNABLE = (*FUNCTIONS, "/", "**")
_ALWAYS_ALLOWED = ("+", "-", "*")


@dataclass(frozen=True)
class Wishes:
    """None leaves a choice as it was, and empty text or 0 takes it back."""

    target: str | None = None
    inputs: Sequence[str] | None = None
    drop: Sequence[str] | None = None
    loss: Loss | None = None
    uncertainty: str | None = None
    derive: Sequence[str] = ()  # each as "name = formula"
    units: Mapping[str, str] = field(default_factory=dict)
    where: str | None = None
    leave_out: Sequence[int] | None = None  # rows, counted from 1
    template: str | None = None
    ban: str | None = None
    allow: str | None = None
    max_size: int | None = None
    require: Sequence[str] | None = None
    consistent_units: bool | None = None


def granted(wishes: Wishes, table: Table, before: Aim | None = None) -> Aim:
    """The aim that follows from `before`. A mistake in a condition shows when it is posed."""
    aim = _wished(wishes, table, before)
    return _checked(aim, table, wishes).aim if aim.template else aim


def posed(wishes: Wishes, table: Table, before: Aim | None = None) -> Problem:
    """The problem that follows from `before`. Every mistake in the wishes shows here."""
    return _checked(_wished(wishes, table, before), table, wishes)


def _wished(wishes: Wishes, table: Table, before: Aim | None) -> Aim:
    aim, columns = _with_columns(wishes, table, before or Aim("", ()))
    if wishes.where is not None:
        aim = replace(aim, where=wishes.where if wishes.where.strip() else None)
    if wishes.leave_out is not None:
        aim = replace(aim, left_out=tuple(sorted({row - 1 for row in wishes.leave_out if row})))
    if wishes.template is not None:
        aim = replace(aim, template=wishes.template if wishes.template.strip() else None)
    return replace(aim, limits=_limits(wishes, columns, aim))


def _checked(aim: Aim, table: Table, wishes: Wishes) -> Problem:
    problem = pose(table, aim)
    if aim.template:
        try:
            _check_template(aim.template, table, problem)
        except Mistake as mistake:
            if wishes.template is None:  # so its place is in no text that the user has before them
                raise SrtuiError(f"the template no longer holds: {mistake}") from mistake
            raise
    return problem


def _check_template(text: str, table: Table, problem: Problem) -> None:
    template = user_template(text, problem, table)
    skeleton, limits = template.proposal.skeleton, problem.aim.limits
    if limits.most_size and size(skeleton) > limits.most_size:
        raise SrtuiError(
            f"the template has {size(skeleton)} nodes, and the size is capped below that"
        )
    for symbol in set(limits.required) - variable_names(skeleton) - set(template.inputs):
        raise SrtuiError(f"{symbol} is required, but the template has no place for it")


def _with_derived(text: str, table: Table, aim: Aim) -> Aim:
    """A name that is in use gets the new formula or, with none, is removed."""
    name, equals, formula = text.partition("=")
    if not (equals and name.strip()):
        raise Mistake("a derived column is written as name = formula", 0)
    # In its place in the text, so that an error's position holds.
    name, formula, derived = name.strip(), " " * len(name + equals) + formula, dict(aim.derived)
    if name in derived and not formula.strip():
        del derived[name]
        inputs = tuple(other for other in aim.inputs if other != name)
        aim = replace(aim, inputs=inputs, units=tuple(u for u in aim.units if u[0] != name))
    else:
        earlier = tuple(takewhile(lambda other: other[0] != name, aim.derived))
        symbol = derived_column(amended(table, replace(aim, derived=earlier)), name, formula).symbol
        if name not in derived and symbol in re.findall(r"\w+", aim.template or ""):
            raise Mistake(f"{symbol} is a constant of the template", 0)
        derived[name] = formula.strip()
    aim = replace(aim, derived=tuple(derived.items()))
    try:
        chosen_rows(amended(table, aim), aim)
    except Mistake as mistake:
        raise SrtuiError(f"{name} is still in use: {mistake}") from mistake
    return aim


def _with_columns(wishes: Wishes, table: Table, aim: Aim) -> tuple[Aim, Table]:
    """And the table as that aim amends it."""
    known = dict(aim.derived)
    for text in wishes.derive:
        aim = _with_derived(text, table, aim)
    columns = amended(table, aim)
    added = [columns.column(name) for name, _ in aim.derived if name not in known]
    units = dict(aim.units)
    for name, unit in wishes.units.items():
        if unit.strip():
            parse_unit(unit)
        units[columns.column(name).name] = unit.strip()
    aim = replace(aim, units=tuple(sorted(units.items())))

    target, inputs = wishes.target, wishes.inputs
    loss, uncertainty = wishes.loss, wishes.uncertainty
    if aim.target and (target is None or columns.column(target).name == aim.target):
        target, origins = aim.target, columns.column(aim.target).origins
        inputs = inputs or [*aim.inputs, *(c.name for c in added if not origins <= c.origins)]
        if uncertainty is None and loss in (None, aim.loss):
            loss, uncertainty = aim.loss, aim.uncertainty
    else:  # these were said of another target
        aim = replace(aim, left_out=(), template=None, limits=replace(aim.limits, required=()))
    chosen = choose_aim(columns, target, inputs, loss, uncertainty)
    dropped = {columns.column(name).name for name in wishes.drop or ()}
    if not (kept := tuple(name for name in chosen.inputs if name not in dropped)):
        raise SrtuiError("no input is left")
    aim = replace(
        aim, target=chosen.target, inputs=kept, loss=chosen.loss, uncertainty=chosen.uncertainty
    )
    return aim, with_units(columns, aim)


def _limits(wishes: Wishes, table: Table, aim: Aim) -> Limits:
    limits, inputs = aim.limits, [table.column(name).symbol for name in aim.inputs]
    banned = set(limits.banned)
    if wishes.ban is not None or wishes.allow is not None:
        banned = _operators(wishes.ban or "", may_be_arithmetic=False)
    if wishes.allow and wishes.allow.strip():
        banned |= set(FUNCTIONS) - _operators(wishes.allow, may_be_arithmetic=True)
    required = set(limits.required)
    if wishes.require is not None:
        required = {table.column(name).symbol for name in wishes.require}
        for symbol in required - set(inputs):
            raise SrtuiError(f"{symbol} is required, but is not an input")
    consistent = wishes.consistent_units
    if consistent and not any(table.column(name).unit for name in (aim.target, *aim.inputs)):
        raise SrtuiError("units cannot be required to agree, since no column in use has one")
    return Limits(
        tuple(name for name in BANNABLE if name in banned),
        limits.most_size if wishes.max_size is None else wishes.max_size or None,
        tuple(symbol for symbol in inputs if symbol in required),
        limits.consistent_units if consistent is None else consistent,
    )


def _operators(text: str, may_be_arithmetic: bool) -> set[str]:
    named: set[str] = set()
    for word in re.finditer(r"[^\s,]+", text):
        name = SPELLINGS.get(word[0].lower(), word[0].lower())
        if name in _ALWAYS_ALLOWED and not may_be_arithmetic:
            raise Mistake(f"{name} cannot be banned", word.start())
        if name not in (*BANNABLE, *OPERATOR_GROUPS, *_ALWAYS_ALLOWED):
            known = " ".join((*OPERATOR_GROUPS, *BANNABLE))
            raise Mistake(f"'{word[0]}' is not one of {known}", word.start())
        named.update(OPERATOR_GROUPS.get(name, [name]))
    return named
