"""Optimisation by prompting (Merler, Dainese and Haitsiukevich, 2024), as a source of skeletons."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.errors import SrtuiError
from srtui.engine.opro import prompts
from srtui.engine.opro.blending import Blender
from srtui.engine.opro.grammar import example_line, formula_grammar, textbook_grammar
from srtui.engine.opro.replies import Ledger
from srtui.engine.opro.sampler import Prompt, Sampler, Sampling
from srtui.engine.opro.transcript import Answer, Transcript
from srtui.engine.opro.tuning import PAPER, Tuning
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing, Found

_EXAMPLES = 2
_FIRST_RECALLS, _ROUNDS_BETWEEN_RECALLS = 3, 8


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    grammar: str
    max_tokens: int
    examples: list[str]
    aliases: dict[str, str]


class Opro:
    def __init__(self, sampler: Sampler, tuning: Tuning = PAPER) -> None:
        self.fits = 0
        self._sampler, self._tuning = sampler, tuning
        self._blender: Blender | None = None
        self._hints: tuple[str, ...] = ()
        self._rounds = 0  # since the problem or the hints changed
        self._drawn: tuple[tuple[Problem, str | None], tuple[bytes, str]] | None = None

    @property
    def description(self) -> str:
        return self._sampler.description

    def propose(self, problem: Problem, briefing: Briefing) -> Iterator[Found]:
        random, tuning = np.random.default_rng(briefing.seed), self._tuning
        if self._blender is None or self._blender.problem is not problem:
            self._blender, self._rounds = Blender(problem, briefing), 0
        if briefing.hints != self._hints:
            self._hints, self._rounds = briefing.hints, 0
        blender, request = self._blender, self._fitting_request(problem.sample, briefing, random)
        temperature = tuning.temperature_at(0.0 if briefing.seeding else briefing.progress)
        sampling = Sampling(
            request.grammar,
            tuning.samples,
            request.max_tokens,
            temperature,
            tuning.top_p,
            tuning.top_k,
            seed=int(random.integers(2**32)),
        )
        ledger = Ledger(problem, briefing.tried, request.examples, request.aliases)
        for line in self._sampler.sample(request.prompt, sampling, ledger.is_new):
            if line is not None:
                blender.take(ledger.skeletons[line])
            yield None if line is None else Proposal(ledger.skeletons[line], "llm")
        blends, counted = [], blender.bench.fits
        for blend in blender.blend(briefing, random):
            blends += [Answer(blend.form, "waiting", blend.key)] if blend else []
            yield blend
        self.fits += blender.bench.fits - counted
        self._rounds += 1
        answers = tuple(ledger.answers)
        yield Transcript(request.prompt, briefing.seeding, temperature, answers, tuple(blends))

    def _fitting_request(
        self, problem: Problem, briefing: Briefing, random: np.random.Generator
    ) -> Request:
        """The fullest that the context holds."""
        functions = problem.aim.limits.functions
        picture, caption = self._picture(problem, briefing)
        if recalls := self._recalls(problem, briefing):
            briefing = replace(briefing, seeding=True)
        for extent in prompts.extents(problem, self._tuning, random):
            symbols = [column.symbol for column in extent.inputs]
            if recalls:
                extent = replace(extent, points=0)  # among rows, a small model forgets what it knew
                letters = prompts.letters_for(problem, extent)
                examples, aliases = [], {letters[symbol]: symbol for symbol in symbols}
                grammar = textbook_grammar(list(aliases | {s: s for s in symbols}), functions)
                opening = prompts.textbook_opening(problem, extent, briefing.hints)
            else:
                examples, aliases = _examples(problem, briefing, symbols, random), {}
                grammar = formula_grammar(symbols, problem.placeholder, functions)
                opening = prompts.list_opening(problem, examples)
            instruction = prompts.instruction(problem, briefing, extent, self._tuning, caption)
            prompt, room = Prompt(instruction, opening, picture), _room_for_reply(symbols)
            if self._sampler.count_tokens(prompt) + room <= self._sampler.context:
                return Request(prompt, grammar, room, examples, aliases)
        raise SrtuiError(f"its context of {self._sampler.context} tokens is too short for a prompt")

    def _recalls(self, problem: Problem, briefing: Briefing) -> bool:
        """Whether this round asks for a known law, and not for variations on examples."""
        is_due = self._rounds < _FIRST_RECALLS or self._rounds % _ROUNDS_BETWEEN_RECALLS == 0
        return is_due and prompts.has_words(problem, briefing.hints)

    def _picture(self, problem: Problem, briefing: Briefing) -> tuple[bytes | None, str | None]:
        if not (self._sampler.sees and self._tuning.vision):
            return None, None
        from srtui.engine.opro.pictures import picture_of  # matplotlib takes half a second

        best = briefing.best[0] if briefing.best and not briefing.seeding else None
        subject = problem, best.text if best else None
        if self._drawn is None or self._drawn[0] != subject:
            self._drawn = subject, picture_of(problem, best)
        return self._drawn[1]


def _examples(
    problem: Problem, briefing: Briefing, symbols: list[str], random: np.random.Generator
) -> list[str]:
    """A small model varies what it has just read: random lines, then one that is worth varying."""
    functions = problem.aim.limits.functions
    lines = [
        example_line(symbols, problem.placeholder, random, functions) for _ in range(_EXAMPLES)
    ]
    worthy: list[Candidate] = [*briefing.accepted, *prompts.suggested(briefing)]
    if not briefing.seeding and briefing.round % 2:
        worthy = worthy or list(briefing.best[:5])
    if texts := [text for candidate in worthy if (text := prompts.line_of(candidate, problem))]:
        lines[-1] = texts[int(random.integers(len(texts)))]
    return lines


def _room_for_reply(symbols: list[str]) -> int:
    """In tokens. More inputs, and longer names, make longer formulas."""
    return min(96, 40 + sum(4 + len(symbol) // 2 for symbol in symbols))
