"""Fill the hole of a template.

About a fit of the whole formula, the hole's values that would explain each row follow from one
Gauss-Newton step. The ordinary search runs on those, and its best shapes go into the hole, where
all the constants are fitted again. Then the step is taken afresh.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np

from srtui.engine.aim import Aim, Limits
from srtui.engine.assess import Rows, Weighed
from srtui.engine.candidate import Proposal
from srtui.engine.complexity import complexity
from srtui.engine.formula.parse import HOLE
from srtui.engine.formula.tree import (
    Apply,
    Constant,
    Node,
    Number,
    apply,
    constant_names,
    size,
    substituted,
    with_values,
)
from srtui.engine.problem import MIN_ROWS, Problem
from srtui.engine.ranking import length_of
from srtui.engine.search.bench import Bench, unless_out_of_range
from srtui.engine.search.explorer import Explorer
from srtui.engine.search.shape import (
    Shape,
    Term,
    called,
    constant,
    loosened,
    product,
    scaled,
    swapped,
    total,
)
from srtui.engine.search.spelling import refilled, to_shape, to_tree
from srtui.engine.uncertainty import slopes
from srtui.engine.user_formula import user_template

_FIRST_STEPS, _MOST_DOUBLINGS = 150, 7
_HIGHEST_DEGREE, _MOST_SEED_INPUTS = 5, 4
_SEED_FUNCTIONS = ("exp", "sin", "log", "tanh")
_PRUNED_WITHIN = 60.0  # nats of the best
_ANY = math.nan  # a start that is left to the fitter


@dataclass(frozen=True)
class _Filled:
    hole: Shape
    proposal: Proposal  # with its fitted values as starts
    fit: Weighed
    length: float


class Filler:
    def __init__(self, problem: Problem, seed: int, lane: int, lanes: int) -> None:
        assert problem.aim.template is not None
        self._template = user_template(problem.aim.template, problem)
        self._problem, self._seed, self._lane, self._lanes = problem, seed, lane, lanes
        self._rows, self._bench = Rows(problem, seed), Bench(problem, seed)
        self._own = constant_names(self._template.proposal.skeleton)
        self._names = [name for name in self._bench.names if name not in self._own]
        self._found: dict[str, _Filled] = {}
        self.fits = 0

    def steps(self) -> Iterator[Proposal | None]:
        """Never ends."""
        for hole in self._seeds():
            yield from self._consider(hole, dict(self._template.proposal.starts))
        for turn in count():
            found = self._found.values()
            # The closest fit knows the template's constants best, and the shortest may be right.
            by_error = (turn + self._lane) % 2 == 0
            base = min(found, key=lambda f: f.fit.error if by_error else f.length, default=None)
            if base and (problem := self._hole_problem(base)):
                yield from self._explore(problem, base, turn)
            yield None

    def _seeds(self) -> Iterator[Shape]:
        bench, names = self._bench, self._template.inputs[:_MOST_SEED_INPUTS]
        for degree in range(_HIGHEST_DEGREE + 1):
            powers = [bench.variable(name, k + 1) for name in names for k in range(degree)]
            yield total([constant(_ANY), *(scaled(power, _ANY) for power in powers)])
        for function in _SEED_FUNCTIONS:
            for name in names:
                wave = called(function, [scaled(bench.variable(name), _ANY), constant(_ANY)])
                yield total([scaled(wave, _ANY), constant(_ANY)])

    def _explore(self, hole: Problem, base: _Filled, turn: int) -> Iterator[Proposal | None]:
        explorer, tried = Explorer(hole, self._seed + turn, self._lane, self._lanes), set()
        starts = {name: base.proposal.starts[name] for name in self._own}
        for _ in islice(explorer.steps(), _FIRST_STEPS << min(turn, _MOST_DOUBLINGS)):
            for trial in explorer.keeper.leaders[:3]:
                if trial.key not in tried:
                    tried.add(trial.key)
                    yield from self._consider(self._respelled(trial.shape, explorer), starts)
            yield None
        self.fits += explorer.bench.fits

    def _respelled(self, shape: Shape, explorer: Explorer) -> Shape:
        """In this problem's inputs, which are numbered otherwise than the hole's."""
        return to_shape(*to_tree(shape, explorer.bench.names), self._bench.inputs)

    def _hole_problem(self, base: _Filled) -> Problem | None:
        problem, values, nudge = self._problem, base.proposal.starts, self._names[-1]
        hole = to_tree(base.hole, self._names)[0]
        nudged = {HOLE: apply("+", hole, Constant(nudge))}
        skeleton = substituted(self._template.proposal.skeleton, nudged)
        slope = slopes(skeleton, {nudge: 0.0, **values}, problem.columns, problem.rows)[0]
        misses = problem.target.values - problem.predict(
            with_values(base.proposal.skeleton, values)
        )
        wanted = problem.predict(with_values(hole, values)) + misses / slope
        weights = np.abs(slope) * base.fit.weighing.weights
        rows = np.flatnonzero(np.isfinite(wanted * weights) & (weights > 0))
        if len(rows) < MIN_ROWS:
            return None
        inputs = tuple(c for c in problem.inputs if c.symbol in self._template.inputs)
        room = problem.aim.limits.most_size
        room = room and max(1, room + 3 - size(self._template.proposal.skeleton))
        limits = Limits(problem.aim.limits.banned, room)
        aim = Aim(HOLE, tuple(column.name for column in inputs), "weighted", limits=limits)
        target = replace(problem.target, values=wanted, unit=None)
        whole = replace(problem, aim=aim, target=target, inputs=inputs, weights=weights)
        return whole.on_rows(rows)

    def _consider(self, hole: Shape, starts: dict[str, float]) -> Iterator[Proposal | None]:
        filled, shortest = None, min((f.length for f in self._found.values()), default=math.inf)
        with unless_out_of_range():
            filled = self._fitted(hole, starts)
            while filled and filled.length < shortest + _PRUNED_WITHIN + 20 * len(filled.hole):
                starts = {name: filled.proposal.starts[name] for name in self._own}
                fits = filter(None, (self._fitted(s, starts) for s in _simpler(filled.hole)))
                if not (simpler := next((f for f in fits if f.length < filled.length), None)):
                    break
                filled = simpler
        known = filled and self._found.get(filled.proposal.key)
        if filled and not (known and known.length < filled.length + 0.1):
            self._found[filled.proposal.key] = filled
            yield replace(filled.proposal, is_lead=filled.length < shortest)
        yield None

    def _fitted(self, hole: Shape, starts: dict[str, float]) -> _Filled | None:
        template, problem = self._template.proposal, self._problem
        tree, inner = to_tree(hole, self._names)
        if problem.aim.limits.banned_in(tree):
            return None
        skeleton = _without_ones(substituted(template.skeleton, {HOLE: tree}))
        starts = starts | {name: value for name, value in inner.items() if math.isfinite(value)}
        proposal = Proposal(skeleton, "search", starts=starts, bounds=template.bounds)
        self.fits += 1
        if (found := self._rows.settled_fit(proposal)) is None:
            return None
        values = found.fit.values
        form = complexity(skeleton, values, problem.spans)
        length = length_of(found.error, len(values) - len(proposal.fixed), form, problem)
        hole = refilled(hole, (values[name] for name in inner))
        return _Filled(hole, replace(proposal, starts=values), found, length)


def _without_ones(node: Node) -> Node:
    """A hole that needs nothing holds 1."""
    match node:
        case Apply("*", (Number(1.0), other)) | Apply("*" | "/", (other, Number(1.0))):
            return _without_ones(other)
        case Apply(operator, arguments):
            return Apply(operator, tuple(map(_without_ones, arguments)))
    return node


def _simpler(hole: Shape) -> Iterator[Shape]:
    """Without what the template's own constants may do as well: a scale, a term or a factor."""
    for place, lead in enumerate(hole):
        if lead.free and lead.scale and all(term.free for term in hole):
            parts = (Term(t.scale / lead.scale, t is not lead, t.factors, t.key) for t in hole)
            yield tuple(parts)
        if len(hole) > 1:
            yield swapped(hole, place)
        for slot in range(len(lead.factors)):
            yield total(swapped(hole, place, product(lead.scale, swapped(lead.factors, slot))))
    if (loose := loosened(hole)) != hole:
        yield loose
