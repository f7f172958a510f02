"""The free fit behind a formula whose constants were snapped."""

from itertools import islice

import numpy as np

from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.formula.tree import renamed
from srtui.engine.problem import Problem
from srtui.engine.search.shape import (
    Factor,
    Term,
    inputs_for,
    is_positive,
    is_whole,
    product,
    remade,
)
from srtui.engine.search.spelling import to_shape, to_tree


def freed(candidate: Candidate, problem: Problem) -> Proposal | None:
    """With its scales and powers free, as the user's own formula. None if they all are."""

    def free(term: Term) -> Term:
        factors = (
            Factor(
                base,
                power,
                was_free or not is_whole(power) or (abs(power) != 1 and is_positive(base)),
            )
            for base, power, was_free in term.factors
        )
        return product(term.scale, factors)

    with np.errstate(all="ignore"):
        shape = remade(
            to_shape(candidate.skeleton, candidate.values, inputs_for(problem.columns)), free
        )
    names = list(islice(problem.constant_names(), 2 * candidate.size))
    skeleton, starts = renamed(*to_tree(shape, names), names)
    return (
        Proposal(skeleton, "user", starts=starts) if len(starts) > len(candidate.values) else None
    )
