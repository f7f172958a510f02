"""Optimisation by prompting (Merler, Dainese and Haitsiukevich, 2024), as a source of skeletons."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from srtui.engine.errors import SrtuiError
from srtui.engine.formula.canonical import key_of
from srtui.engine.formula.parse import FormulaError, parse
from srtui.engine.formula.tree import Node
from srtui.engine.opro.grammar import example_line, formula_grammar
from srtui.engine.opro.prompts import extents, write_prompt
from srtui.engine.opro.sampler import Prompt, Sampler, Sampling
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing, Host, SourcePlan

SEED_ROUNDS = 10
SAMPLES = 16
_SEEDS_WANTED = 4 * SAMPLES
_FIRST_TEMPERATURE, _LAST_TEMPERATURE = 1.0, 0.5
_TOP_P, _TOP_K = 0.9, 60
_EXAMPLES = 2


class Opro:
    fits = 0

    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler

    @property
    def description(self) -> str:
        return self._sampler.description

    def propose(self, problem: Problem, briefing: Briefing) -> Iterator[Node | None]:
        random = np.random.default_rng(briefing.seed)
        prompt, symbols, examples = self._fitting_prompt(problem.sample, briefing, random)
        read = partial(parse, variables=problem.variables, placeholder=problem.placeholder)
        # A copy of an example would be our formula and not the model's.
        known = {
            *briefing.tried,
            *(key_of(problem.canonical(read(example))) for example in examples),
        }

        def is_new(line: str) -> bool:
            try:
                key = key_of(problem.canonical(read(line)))
            except FormulaError:
                return False
            was_known = key in known
            known.add(key)
            return not was_known

        cooled = 0.0 if briefing.seeding else briefing.progress
        sampling = Sampling(
            grammar=formula_grammar(symbols, problem.placeholder, problem.aim.limits.functions),
            count=SAMPLES,
            max_tokens=_room_for_reply(symbols),
            temperature=_FIRST_TEMPERATURE + cooled * (_LAST_TEMPERATURE - _FIRST_TEMPERATURE),
            top_p=_TOP_P,
            top_k=_TOP_K,
            seed=int(random.integers(2**32)),
        )
        for line in self._sampler.sample(prompt, sampling, is_new):
            yield None if line is None else read(line)

    def _fitting_prompt(
        self, problem: Problem, briefing: Briefing, random: np.random.Generator
    ) -> tuple[Prompt, list[str], list[str]]:
        """The fullest prompt that the context holds, with the inputs and examples that it shows."""
        for extent in extents(problem, random):
            symbols = [column.symbol for column in extent.inputs]
            examples = [
                example_line(symbols, problem.placeholder, random, problem.aim.limits.functions)
                for _ in range(_EXAMPLES)
            ]
            prompt = write_prompt(problem, briefing, extent, examples)
            if (
                self._sampler.count_tokens(prompt) + _room_for_reply(symbols)
                <= self._sampler.context
            ):
                return prompt, symbols, examples
        raise SrtuiError(f"its context of {self._sampler.context} tokens is too short for a prompt")


def _room_for_reply(symbols: list[str]) -> int:
    """In tokens. More inputs, and longer names, make longer formulas."""
    return min(96, 40 + sum(4 + len(symbol) // 2 for symbol in symbols))


def opro_plan(open_sampler: Callable[[Host], Sampler]) -> SourcePlan:
    start = partial(_start, open_sampler)
    return SourcePlan("llm", start, SEED_ROUNDS, iterates=True, seeds_wanted=_SEEDS_WANTED)


def _start(open_sampler: Callable[[Host], Sampler], host: Host) -> Opro:
    return Opro(open_sampler(host))
