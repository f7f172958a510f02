"""All candidates for one problem, ranked, with the user's verdicts."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

from srtui.engine.candidate import Candidate, Verdict
from srtui.engine.likeness import Trace
from srtui.engine.problem import Problem
from srtui.engine.ranking import description_length, front
from srtui.engine.source_names import Source

CAPACITY = 2000
ROOM_PER_SOURCE = 200


class Trajectory:
    def __init__(
        self, problem: Problem, verdicts: dict[str, Verdict], candidates: Iterable[Candidate] = ()
    ) -> None:
        """`verdicts`, by key, are shared with the other problems that have this target."""
        self.problem = problem
        self.verdicts = verdicts
        self._by_key = {candidate.key: candidate for candidate in candidates}
        self._lengths: WeakKeyDictionary[Candidate, float] = WeakKeyDictionary()
        self._ranked = sorted(self._by_key.values(), key=self._rank)
        self._hidden_by: dict[str, set[str]] = {}
        self._rejected: dict[str, Trace] = {}
        self._hide_repeats_of(self._ranked)

    def __iter__(self) -> Iterator[Candidate]:
        """Best first, hidden ones too."""
        return iter(self._ranked)

    def get(self, key: str) -> Candidate | None:
        return self._by_key.get(key)

    def add(self, candidate: Candidate) -> None:
        if replaced := self._by_key.get(candidate.key):
            # The source that found it first keeps the credit, unless the user typed it.
            source = "user" if candidate.source == "user" else replaced.source
            suggestion = replaced.suggestion or candidate.suggestion
            better = min(replaced, candidate, key=lambda fit: fit.error)
            if better is replaced and (source, suggestion) == (better.source, better.suggestion):
                return
            candidate = replace(better, source=source, suggestion=suggestion)
            self._ranked.remove(replaced)
        self._by_key[candidate.key] = candidate
        insort(self._ranked, candidate, key=self._rank)
        self._hide_if_repeat(candidate, self._rejected)
        self._hide_repeats_of([candidate])
        if len(self._ranked) > 1.25 * CAPACITY:
            self._prune()

    def judge(self, key: str, verdict: Verdict | None) -> None:
        self.verdicts.pop(key, None)
        self._hidden_by.pop(key, None)
        self._rejected.pop(key, None)
        if verdict:
            self.verdicts[key] = verdict
            self._hide_repeats_of([self._by_key[key]])

    def remove(self, key: str) -> None:
        self.judge(key, None)
        if removed := self._by_key.pop(key, None):
            self._ranked.remove(removed)

    def shown(self) -> tuple[Candidate, ...]:
        """Best first. Rejected candidates keep their place, and their repeats are left out."""
        return tuple(c for c in self._ranked if not self._is_hidden(c))

    def answer(self) -> Candidate | None:
        """The best accepted candidate or, with none, the best that is not rejected."""
        accepted = [key for key, verdict in self.verdicts.items() if verdict == "accepted"]
        if present := [self._by_key[key] for key in accepted if key in self._by_key]:
            return min(present, key=self._rank)
        open_ones = (c for c in self._ranked if c.key not in self.verdicts)
        return next((c for c in open_ones if not self._is_hidden(c)), None)

    def _rank(self, candidate: Candidate) -> tuple[float, bool, str]:
        if candidate not in self._lengths:
            # Rounded, so that arithmetic noise does not choose between spellings of one curve.
            self._lengths[candidate] = round(description_length(candidate, self.problem), 6)
        return self._lengths[candidate], candidate.source != "user", candidate.key

    def _is_users(self, candidate: Candidate) -> bool:
        return candidate.source == "user" or candidate.key in self.verdicts

    def _is_hidden(self, candidate: Candidate) -> bool:
        repeated = any(candidate.key in keys for keys in self._hidden_by.values())
        return repeated and not self._is_users(candidate)

    def _hide_repeats_of(self, candidates: Iterable[Candidate]) -> None:
        """Of those that are rejected, all in one pass, since each curve takes time to draw."""
        judged = (c for c in candidates if self.verdicts.get(c.key) == "rejected")
        rejected = {c.key: Trace(c, self.problem) for c in judged}
        self._rejected |= rejected
        self._hidden_by |= {key: set() for key in rejected}
        for candidate in self._ranked if rejected else ():
            self._hide_if_repeat(candidate, rejected)

    def _hide_if_repeat(self, candidate: Candidate, rejected: dict[str, Trace]) -> None:
        trace = Trace(candidate, self.problem)
        for key, original in rejected.items():
            if trace.repeats(original):
                self._hidden_by[key].add(candidate.key)

    def _prune(self) -> None:
        on_front = {candidate.key for candidate in front(self._ranked)}
        kept: list[Candidate] = []
        by_source: Counter[Source] = Counter()
        # Hidden candidates go last, so that they cannot crowd out those that the user can see.
        for candidate in sorted(self._ranked, key=self._is_hidden):
            has_room = len(kept) < CAPACITY or by_source[candidate.source] < ROOM_PER_SOURCE
            is_listed = candidate.key in on_front or candidate.suggestion
            if has_room or is_listed or self._is_users(candidate):
                kept.append(candidate)
                by_source[candidate.source] += 1
        self._by_key = {candidate.key: candidate for candidate in kept}
        self._ranked = [candidate for candidate in self._ranked if candidate.key in self._by_key]
        for keys in self._hidden_by.values():
            keys.intersection_update(self._by_key)
