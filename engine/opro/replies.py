"""Read the lines that a model writes, and keep account of them."""

from collections.abc import Iterable, Mapping
from functools import partial

from srtui.engine.formula.canonical import key_of
from srtui.engine.formula.parse import FormulaError, parse
from srtui.engine.formula.tree import Apply, Constant, Node, Number, variable_names
from srtui.engine.opro.transcript import Answer, Fate
from srtui.engine.problem import Problem

_LONGEST_SHOWN, _MOST_SHOWN = 300, 200  # characters, lines


def skeleton_in(line: str, problem: Problem, variables: Mapping[str, str]) -> Node:
    """In canonical form. Raises FormulaError."""
    guesses = (Constant(f"guess {number}") for number in range(len(line)))

    def as_meant(node: Node) -> Node:
        match node:
            case Apply("**", (Constant("e"), exponent)):
                return Apply("exp", (as_meant(exponent),))
            case Apply("**", (base, Number(power))) if not 2 * power % 1:
                return Apply("**", (as_meant(base), Number(power)))
            case Apply(operator, arguments):
                return Apply(operator, tuple(map(as_meant, arguments)))
            case Number(value) if value % 1 or abs(value) > 4:  # its guess at a constant
                return next(guesses)
        return node

    return problem.canonical(as_meant(parse(line, variables, problem.placeholder)))


class Ledger:
    """The lines of one round."""

    def __init__(
        self,
        problem: Problem,
        tried: Iterable[str],
        examples: Iterable[str],
        aliases: Mapping[str, str],
    ) -> None:
        """`aliases` are other names that the prompt gave the inputs."""
        self.answers: list[Answer] = []
        self.skeletons: dict[str, Node] = {}  # of the new lines
        self._read = partial(
            skeleton_in, problem=problem, variables={**problem.variables, **aliases}
        )
        # A copy of an example would be our formula and not the model's.
        self._known = {*tried, *(key_of(self._read(line)) for line in examples)}

    def is_new(self, line: str) -> bool:
        try:
            skeleton = self._read(line)
        except FormulaError:
            return self._refuse(line, "not a formula")
        if (key := key_of(skeleton)) in self._known:
            return self._refuse(line, "seen before")
        self._known.add(key)
        if not variable_names(skeleton) and not isinstance(skeleton, Constant):
            return self._refuse(line, "not a formula")
        self.skeletons[line] = skeleton
        self.answers.append(Answer(line[:_LONGEST_SHOWN], "waiting", key))
        return True

    def _refuse(self, line: str, fate: Fate) -> bool:
        if len(self.answers) < _MOST_SHOWN:
            self.answers.append(Answer(line[:_LONGEST_SHOWN], fate))
        return False
