"""Draw a batch of distinct lines under a grammar, from any local model.

Independent samples from a small model repeat each other, and what it said in earlier rounds.
Stochastic beam search (Kool, van Hoof and Welling, 2019) samples without replacement instead: each
partial line carries the largest Gumbel-perturbed log-probability among its completions, and the
lines with the largest go on. Lines share the work on their common beginning. A finished line gives
its place to the next best, since a step costs nearly as much for one line as for a full batch.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from cachetools import LRUCache
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from srtui.engine.arrays import Floats, Integers
from srtui.engine.errors import SrtuiError
from srtui.engine.opro.sampler import Prompt, Sampling

type Logits = NDArray[np.float32]  # [line, token]

LONGEST_CONTEXT = 2048  # enough for any prompt of ours, and it bounds the memory of the cache
MOST_LINES = 32
# A step costs nearly as much for one line as for these, so a round may bring more than it must.
USUAL_LINES = 16
_READ_FOR_A_LINE = 16  # tokens of a prompt in one batch, for each line that a batch may hold
_LAST_RESORT = 20.0  # nats


class Network(Protocol):
    """A model with a cache of one prompt, and of the lines that branch from it.

    With no memory for a call it raises MemoryError, and its cache then holds nothing of use.
    """

    description: str
    is_on_gpu: bool
    context: int
    sees: bool
    can_rewind: bool  # a recurrent layer cannot forget the last tokens alone
    vocabulary: LLTokenizer

    def encode(self, prompt: Prompt) -> list[int]:
        """A picture's tokens are negative, and differ from those of other pictures."""

    def prefill(self, kept: int, tokens: Sequence[int]) -> Logits:
        """Keep only the prompt's first `kept` tokens, and append `tokens`. One line is left.

        Unless it can rewind, `kept` is 0 or all that it has read.
        """

    def extend(self, parents: Sequence[int], tokens: Sequence[int]) -> Logits:
        """Replace the lines: new line i is old line `parents[i]` followed by `tokens[i]`."""


@dataclass(frozen=True)
class _Line:
    text: bytes
    whole: bytes  # the longest beginning of it that the grammar would take as a line
    matcher: LLMatcher
    log_probability: float
    priority: float


class BeamSampler:
    def __init__(self, network: Network, gpus: str = "GPU") -> None:
        self.description = f"{network.description} on {gpus if network.is_on_gpu else 'CPU'}"
        self.context = network.context
        self.sees = network.sees
        self._network = network
        self._most_lines = MOST_LINES
        self._cached: list[int] = []
        self._matchers: LRUCache[str, LLMatcher] = LRUCache(4)

    def count_tokens(self, prompt: Prompt) -> int:
        return len(self._network.encode(prompt))

    def sample(
        self, prompt: Prompt, sampling: Sampling, is_wanted: Callable[[str], bool]
    ) -> Iterator[str | None]:
        """Out of memory, as when a neighbour takes the GPU, it goes on with smaller batches."""
        while True:
            try:
                yield from self._sample(prompt, sampling, is_wanted)
                return
            except MemoryError as error:
                if self._most_lines == 1:
                    raise SrtuiError("it has no memory left, even for one line") from error
                self._most_lines, self._cached = min(self._most_lines, _width(sampling)) // 2, []

    def _sample(
        self, prompt: Prompt, sampling: Sampling, is_wanted: Callable[[str], bool]
    ) -> Iterator[str | None]:
        random = np.random.default_rng(sampling.seed)
        vocabulary = self._network.vocabulary
        lines = [_Line(b"", b"", self._start_of(sampling.grammar), 0.0, 0.0)]
        logits = yield from self._read(self._network.encode(prompt))
        missing = sampling.count
        for _ in range(sampling.max_tokens):
            yield None
            children = [
                (priority, log_probability, parent, token)
                for parent, line in enumerate(lines)
                for priority, log_probability, token in _children(
                    line, logits[parent], sampling, random
                )
            ]
            grown: list[_Line] = []
            parents, tokens = [], []
            for priority, log_probability, parent, token in sorted(children, reverse=True):
                if len(grown) >= min(_width(sampling), self._most_lines):
                    break
                is_end = token == vocabulary.eos_token
                text = lines[parent].text + (b"" if is_end else vocabulary.decode_bytes([token]))
                if is_end or text.endswith(b"\n"):
                    if is_wanted(finished := text.decode().strip()):
                        missing -= 1
                        yield finished
                    continue
                matcher = lines[parent].matcher.deep_copy()
                matcher.consume_token(token)
                whole = text if matcher.is_accepting() else lines[parent].whole
                grown.append(_Line(text, whole, matcher, log_probability, priority))
                parents.append(parent)
                tokens.append(token)
            # The likeliest line keeps the first priority, and may finish however long it is.
            if not grown or (missing <= 0 and grown[0].priority < -1e-9):
                return
            lines, logits = grown, self._network.extend(parents, tokens)
        yield from filter(is_wanted, (line.whole.decode().strip() for line in lines if line.whole))

    def _start_of(self, grammar: str) -> LLMatcher:
        if grammar not in self._matchers:
            matcher = LLMatcher(self._network.vocabulary, LLMatcher.grammar_from_lark(grammar))
            if matcher.is_error():
                raise SrtuiError(f"the grammar was refused: {matcher.get_error().splitlines()[0]}")
            self._matchers[grammar] = matcher
        return self._matchers[grammar].deep_copy()

    def _read(self, tokens: list[int]) -> Generator[None, None, Logits]:
        """Run only what differs from the last prompt, and always its last token."""
        pairs = enumerate(zip(self._cached, tokens[:-1], strict=False))
        shorter = min(len(self._cached), len(tokens) - 1)
        kept = next((place for place, (old, new) in pairs if old != new), shorter)
        picture = [place for place, token in enumerate(tokens) if token < 0] or [-1]
        if not self._network.can_rewind:
            kept = 0
        elif kept <= picture[-1]:  # it is read whole, or not at all
            kept = min(kept, picture[0])
        while True:
            end = max(kept + _READ_FOR_A_LINE * self._most_lines, picture[-1] + 1)
            logits = self._network.prefill(kept, tokens[kept:end])
            self._cached, kept = tokens[:end], end
            if end >= len(tokens):
                return logits
            yield


def _width(sampling: Sampling) -> int:
    return max(sampling.count, USUAL_LINES)


def _children(
    line: _Line, logits: Logits, sampling: Sampling, random: np.random.Generator
) -> Iterator[tuple[float, float, int]]:
    """The priority, log-probability and token of each way to continue `line`."""
    tokens, steps = _likely_tokens(line.matcher, logits, sampling)
    if not len(tokens):
        return iter(())
    log_probabilities = line.log_probability + steps
    drawn = log_probabilities + random.gumbel(size=len(tokens))
    # Shift the draws so that their maximum is the parent's priority.
    with np.errstate(divide="ignore"):
        excess = -drawn + np.log(-np.expm1(drawn - drawn.max()))
    priorities = -np.logaddexp(-line.priority, excess)
    return zip(priorities.tolist(), log_probabilities.tolist(), tokens.tolist(), strict=True)


def _likely_tokens(
    matcher: LLMatcher, logits: Logits, sampling: Sampling
) -> tuple[Integers, Floats]:
    """What the grammar and top-k leave, with log-probabilities at the temperature.

    Tokens beyond top-p are a last resort and not banned: a confident model has often said all that
    lies within it, and the round would bring nothing.
    """
    allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(logits)])
    allowed = allowed[np.isfinite(logits[allowed])]
    tokens = allowed[np.argsort(-logits[allowed], kind="stable")[: sampling.top_k]]
    if not len(tokens):
        return tokens, np.empty(0)
    scores = logits[tokens].astype(np.float64) / sampling.temperature
    shares = np.exp(scores - np.logaddexp.reduce(scores))
    count = int(np.searchsorted(np.cumsum(shares), sampling.top_p)) + 1
    scores[count:] -= _LAST_RESORT
    return tokens, scores - np.logaddexp.reduce(scores)
