"""What goes with the user from one problem to the next, and what is let go."""

from collections.abc import Iterator
from dataclasses import replace

from srtui.engine.aim import Aim
from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.formula.tree import variable_names
from srtui.engine.problem import Problem
from srtui.engine.run.work import Study, Work

_REFITTED = 24  # of the best, when the rows, the inputs or the loss change
_EARLIER_STUDIES_IN_FULL = 3  # beside the latest of each target


def turned_to(work: Work, aim: Aim) -> Work:
    """With `aim` in hand and last among the studies, and the oldest of those cut short."""
    studies = {earlier: study for earlier, study in work.studies.items() if earlier != aim}
    latest = {earlier.target: earlier for earlier in studies}
    others = [earlier for earlier in studies if latest[earlier.target] != earlier]
    for earlier in others[:-_EARLIER_STUDIES_IN_FULL]:
        candidates = studies[earlier].candidates
        studies[earlier] = Study(tuple(c for c in candidates if _is_users(c, work, earlier)))
    return replace(work, aim=aim, studies={**studies, aim: work.studies.get(aim, Study())})


def carried_over(work: Work, problem: Problem) -> Iterator[Proposal]:
    """From the other studies of this target. A `Candidate` among them needs no new fit.

    Whatever the user wrote or judged comes along. A new study also gets the best of the last one.
    """
    aim, present = problem.aim, {candidate.key for candidate in work.study.candidates}
    earlier = [other for other in work.studies if other != aim and other.target == aim.target]
    for other in reversed(earlier):
        is_last = other == earlier[-1] and not work.study.candidates
        is_same_fit = aim.shares_fits_with(other)
        for place, old in enumerate(work.studies[other].candidates):
            if old.key in present or not variable_names(old.skeleton) <= problem.columns.keys():
                continue
            if _is_users(old, work, other) or (
                is_last
                and (is_same_fit or place < _REFITTED)
                and aim.template in (None, other.template)
                and not problem.breach(old.skeleton, old.values)
            ):
                present.add(old.key)
                again = Proposal(old.skeleton, old.source, starts=old.values, bounds=old.bounds)
                yield old if is_same_fit else again


def without(work: Work, key: str) -> Work:
    """With a candidate gone from every study of the target in hand."""

    def cleared(study: Study) -> Study:
        return replace(study, candidates=tuple(c for c in study.candidates if c.key != key))

    target = work.aim.target
    studies = {a: cleared(s) if a.target == target else s for a, s in work.studies.items()}
    return replace(work, studies=studies)


def _is_users(candidate: Candidate, work: Work, aim: Aim) -> bool:
    return candidate.source == "user" or candidate.key in work.verdicts.get(aim.target, {})
