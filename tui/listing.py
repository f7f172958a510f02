"""How the list of candidates is sorted and filtered."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

from srtui.engine.candidate import Candidate, Verdict
from srtui.engine.errors import Mistake
from srtui.engine.run.events import Snapshot
from srtui.engine.source_names import IN_WORDS

type Test = Callable[[Candidate, Verdict | None], bool]

SOURCES, VERDICTS = tuple(IN_WORDS), (*get_args(Verdict.__value__), "unjudged")
_ORDERS: dict[str, Callable[[Candidate, Verdict | None], object]] = {
    "rank": lambda candidate, verdict: 0,
    "error": lambda candidate, verdict: candidate.error,
    "size": lambda candidate, verdict: candidate.size,
    "source": lambda candidate, verdict: candidate.source,
    "verdict": lambda candidate, verdict: verdict or "unjudged",
    "text": lambda candidate, verdict: candidate.form,
}
_SIGNS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}
_WORD = re.compile(r"size\s*(?P<sign>[<>]=?|=)=?\s*(?P<limit>\S*)|\S+")


@dataclass(frozen=True)
class Listing:
    order: str = "rank"
    query: str = ""

    @property
    def description(self) -> str:
        parts = [f"by {self.order}" * (self.order != "rank"), self.query and f"only {self.query}"]
        return ", ".join(filter(None, parts))

    def in_next_order(self) -> Listing:
        orders = list(_ORDERS)
        return replace(self, order=orders[(orders.index(self.order) + 1) % len(orders)])

    def of(self, snapshot: Snapshot) -> tuple[Candidate, ...]:
        if self == Listing():
            return snapshot.shown
        judged = ((c, snapshot.verdicts.get(c.key)) for c in snapshot.shown)
        kept = [pair for pair in judged if all(test(*pair) for test in self.tests)]
        kept.sort(key=lambda pair: _ORDERS[self.order](*pair))  # type: ignore[arg-type,return-value]
        return tuple(candidate for candidate, _ in kept)

    @cached_property
    def tests(self) -> list[Test]:
        """Every word must hold, but of several sources or verdicts any one will do."""
        words = list(_WORD.finditer(self.query))
        sources, verdicts = ({w[0] for w in words if w[0] in kind} for kind in (SOURCES, VERDICTS))
        return [
            lambda candidate, _: not sources or candidate.source in sources,
            lambda _, verdict: not verdicts or (verdict or "unjudged") in verdicts,
            *(_test(word) for word in words if word[0] not in sources | verdicts),
        ]


def _test(word: re.Match[str]) -> Test:
    if not word["sign"]:
        text, is_wanted = word[0].removeprefix("!"), not word[0].startswith("!")
        return lambda candidate, _: (text in candidate.text or text in candidate.form) == is_wanted
    if not word["limit"].isdecimal():
        raise Mistake("a size is a whole number", word.start("limit"))
    return lambda candidate, _: bool(_SIGNS[word["sign"]](candidate.size, int(word["limit"])))
