"""Fit every candidate of some work again, on a table that has changed."""

from collections.abc import Callable
from dataclasses import replace
from queue import SimpleQueue

from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.errors import SrtuiError
from srtui.engine.problem import pose
from srtui.engine.run import services
from srtui.engine.run.process import Crashed, Workers
from srtui.engine.run.work import Study, Work


def refitted(work: Work, seed: int, report: Callable[[int, int], None]) -> tuple[Work, int]:
    """`work` has the new table and the old fits. Also return how many candidates have no fit now.

    `report` gets how many are done, and of how many.
    """
    problems = {aim: pose(work.table, aim) for aim in work.studies}
    total = sum(len(study.candidates) for study in work.studies.values())
    answers: SimpleQueue[object] = SimpleQueue()
    workers = Workers(lambda _, message: answers.put(message))
    fitter = workers.start(services.serve_fits)
    studies, done = {}, 0
    try:
        for aim, study in work.studies.items():
            fitter.send(services.Posed(problems[aim], seed))
            fits = []
            for old in study.candidates:
                # What the user has judged gets the care of their own formulas, however loose.
                source = "user" if old.key in work.verdicts.get(aim.target, {}) else old.source
                fitter.send(Proposal(old.skeleton, source, starts=old.values, bounds=old.bounds))
                if new := _answer(answers):
                    fits.append(replace(new, source=old.source, suggestion=old.suggestion))
                report(done := done + 1, total)
            studies[aim] = Study(tuple(fits), tried=study.tried, seconds=study.seconds)
    finally:
        workers.end()
    verdicts = {
        target: {key: verdict for key, verdict in judged.items() if key in keys}
        for target, judged in work.verdicts.items()
        for keys in [{c.key for a in studies if a.target == target for c in studies[a].candidates}]
    }
    lost = total - sum(len(study.candidates) for study in studies.values())
    return replace(work, studies=studies, verdicts=verdicts), lost


def _answer(answers: SimpleQueue[object]) -> Candidate | None:
    while True:
        match answers.get():
            case services.Assessed(candidate=candidate):
                return candidate
            case Crashed(cause):
                raise SrtuiError(f"the fitter crashed, and nothing was refitted: {cause}")
