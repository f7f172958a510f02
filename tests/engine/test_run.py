import pickle
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import psutil
import pytest

from srtui.engine.aiming import choose_aim
from srtui.engine.run import events
from srtui.engine.run.budget import Budget
from srtui.engine.run.loop import Run
from srtui.engine.run.work import Progress, Work
from srtui.engine.search.plan import SEARCH
from srtui.engine.user_formula import user_proposal
from tests.support import (
    PATIENCE,
    Watcher,
    candidate_of,
    is_alive,
    noisy_power_law,
    problem_of,
    scripted_plan,
    table_of,
    wait_for,
)

TABLE = table_of(noisy_power_law())
ENDLESS = scripted_plan("c*X**c", "c*X", "dawdle")


def workers():
    """Not multiprocessing's resource tracker, which other tests leave running."""
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found += [child] * (is_alive(child) and "srtui.engine.run.worker" in child.cmdline())
    return found


@pytest.fixture
def start():
    runs = []

    def start(*plans, table=TABLE, work=None, jobs=1, **budget):
        runs.append(Run(work or Work(table, choose_aim(table)), plans, Budget(**budget), jobs=jobs))
        runs[-1].start(watcher := Watcher())
        return runs[-1], watcher

    yield start
    for run in runs:
        run.stop()
    wait_for(lambda: not workers())


def test_equal_skeletons_are_fitted_once_and_undefined_ones_fail(start):
    plan = scripted_plan("c*x + c", "c + x*c", "c*(x - c)", "c*log(x - 100)")
    end = start(plan, iterations=3)[1].until_ended()
    assert (end.state, end.work.study.tried, len(end.shown)) == ("spent", 2, 1)
    assert end.work.study.progress["llm"] == Progress(seed_rounds=1, iterations=3, fitted=1)


def test_an_exact_fit_ends_the_run_until_it_is_rejected(start):
    x = np.linspace(1, 3, 20)
    run, watcher = start(ENDLESS, table=table_of({"x": x, "y": 2 * x**1.3}))
    end = watcher.until_ended()
    assert (end.state, end.answer.text) == ("exact", "2*x**1.3")
    run.send(events.Judge(end.answer.key, "rejected", end.problem.revision))
    assert watcher.until(lambda s: s.state == "running" and s.answer).answer.form == "c1*x"


def test_a_stalled_run_ends_and_can_go_on(start):
    run, watcher = start(ENDLESS, patience=0.5)
    first = watcher.until_ended()
    run.send(events.PauseOrGoOn())
    watcher.until(lambda snapshot: snapshot.state == "running")
    second = watcher.until_ended()
    assert first.state == second.state == "stalled"
    assert second.work.study.seconds >= first.work.study.seconds + 0.5


def test_a_waiting_formula_that_lost_its_input_is_named():
    wider = {**noisy_power_law(), "z": np.arange(30.0) % 7}
    typed = user_proposal("a*z", {}, table_of(wider), problem_of(wider, target="y"))
    run = Run(Work(TABLE, problem_of(noisy_power_law()).aim), [], Budget(0), formulas=[typed])
    run.start(watcher := Watcher())
    note = watcher.until(bool, events.Note)
    assert note.text.startswith("a*z was not fitted") and not run.stop().unfitted


def test_a_slow_round_is_not_given_up_on(start):
    _, watcher = start(scripted_plan(*["dawdle"] * 50, "c*x"), patience=0.2)
    end = watcher.until_ended()
    assert end.state == "stalled" and end.work.study.progress["llm"].seed_rounds


def test_a_source_that_failed_can_be_tried_again(start):
    run, watcher = start(scripted_plan("ask", "c*x"), iterations=0)
    for is_allowed in (False, True):
        watcher.until(bool, events.Question)
        run.send(events.Reply("llm", is_allowed))
        assert bool(watcher.until_ended().answer) == is_allowed
        run.send(events.UnloadOrReload("llm"))
    watcher.until(lambda snapshot: snapshot.unloaded == {"llm"})


def test_the_clock_ends_a_round_that_would_not(start):
    run, watcher = start(scripted_plan("c*x", *["dawdle"] * 100_000), seconds=1)
    deadline = time.monotonic() + PATIENCE
    while not (end := watcher.until_ended()).answer:  # a source may be slow to start
        assert time.monotonic() < deadline
        run.send(events.PauseOrGoOn())
        watcher.until(lambda snapshot: snapshot.state == "running")
    assert (end.state, end.answer.form) == ("spent", "c1*x")


def test_a_pause_stops_the_rounds_and_the_clock(start):
    run, watcher = start(ENDLESS)
    watcher.until(lambda snapshot: snapshot.answer)
    run.send(events.PauseOrGoOn())
    paused = watcher.until(lambda snapshot: snapshot.state == "paused").work.study
    run.send(events.Undo())
    watcher.until(lambda note: "nothing to undo" in note.text, events.Note)
    assert watcher.until(lambda _: True).work.study.seconds == paused.seconds
    run.send(events.PauseOrGoOn())
    enough = paused.progress["llm"].iterations + 2
    assert (
        watcher.until(lambda s: s.work.study.progress["llm"].iterations > enough).state == "running"
    )


def test_a_source_that_cannot_load_leaves_the_others(start):
    _, watcher = start(SEARCH, scripted_plan("fail to load"), iterations=0)
    end = watcher.until_ended()
    assert watcher.notes == ["The language model is unavailable: there is no such model"]
    assert (end.state, end.answer.form, end.answer.source) == ("spent", "c1*x**c2", "search")


def test_a_crashed_source_is_reported_and_restarted(start, tmp_path):
    plan = scripted_plan("c*x", f"crash once {tmp_path}/crashed", "c*x**c")
    _, watcher = start(plan, iterations=1)
    assert {c.form for c in watcher.until_ended().shown} == {"c1*x", "c1*x**c2"}
    assert watcher.notes == ["The language model crashed and was restarted: Segmentation fault"]


def test_a_killed_fitter_costs_no_candidate(start):
    run, watcher = start(scripted_plan("ask", *(f"c*x**{n}" for n in range(1, 21))), iterations=0)
    question = watcher.until(lambda _: True, events.Question)
    fitter = sorted(workers(), key=lambda worker: worker.nice())[1]  # after their nursery
    fitter.suspend()
    run.send(events.Reply(question.source, True))
    watcher.until(lambda snapshot: "llm" in snapshot.work.study.progress)
    fitter.kill()
    assert len(watcher.until_ended().shown) == 20
    assert "The fitter crashed and was restarted: it was killed" in watcher.notes[0]


def test_a_refused_question_leaves_the_source_out(start):
    run, watcher = start(scripted_plan("ask", "c*x"))
    run.send(events.Reply(watcher.until(lambda _: True, events.Question).source, False))
    assert watcher.until_ended().shown == ()


def test_verdicts_belong_to_a_target_and_return_with_it(start):
    run, watcher = start(ENDLESS)
    first = watcher.until(lambda snapshot: len(snapshot.shown) == 2)
    run.send(events.Judge("?*x", "accepted", first.problem.revision))
    run.send(events.ChangeAim(choose_aim(TABLE, "x")))
    run.send(events.Judge("?*y", "rejected", first.problem.revision))  # stale by now
    other = watcher.until(lambda s: s.work.aim.target == "x" and len(s.shown) == 2)
    assert not other.verdicts and {c.key for c in other.shown} == {"?*y", "?*y**?"}
    run.send(events.ChangeAim(first.work.aim))
    assert watcher.until(lambda s: s.work.aim.target == "y").answer.key == "?*x"
    run.send(events.Judge("?*x", "accepted", run.latest.problem.revision))  # changes nothing
    for _ in range(3):  # back through both changes of target
        run.send(events.Undo())
    assert watcher.until(lambda _: True, events.Judged).verdict is None
    assert watcher.until(lambda _: True).work.aim == first.work.aim


def typed(run, text):
    return events.Propose(user_proposal(text, {}, TABLE, run.latest.problem), 0)


def test_a_formula_not_yet_fitted_survives_a_change_of_problem_and_can_be_undone(start):
    run, watcher = start(ENDLESS)
    for command in (typed(run, "a*log(x)"), typed(run, "b*x**2"), events.Undo()):
        run.send(command)
    run.send(events.ChangeAim(replace(run.latest.work.aim, where="x > 1")))
    shown = watcher.until(lambda s: s.problem.revision and len(s.shown) >= 3).shown
    assert [candidate.key for candidate in shown if candidate.source == "user"] == ["a*log(x)"]


def test_a_worse_fit_of_the_same_formula_does_not_replace_the_better(start):
    run, watcher = start(ENDLESS)
    run.send(typed(run, "a*sin(w*x); a=90, w=0.1"))
    first = watcher.until(lambda s: any(c.source == "user" for c in s.shown))
    run.send(typed(run, "a*sin(w*x); a=1, w=20"))
    watcher.until(lambda note: "is better, and stays" in note.text, events.Note)
    run.send(events.Undo())
    watcher.until(lambda note: "Took back" in note.text, events.Note)
    before, after = ([c for c in s.shown if c.source == "user"] for s in (first, run.stop()))
    assert before == after


def test_the_shortest_time_still_gives_an_answer(start):
    assert start(SEARCH, seconds=0.001)[1].until_ended().answer is not None


def test_the_search_looks_elsewhere_once_its_answer_is_rejected(start):
    x = np.linspace(1, 3, 20)
    run, watcher = start(SEARCH, table=table_of({"x": x, "y": 2 * x**1.3}), iterations=3, jobs=2)
    law = watcher.until_ended().answer
    assert law.text == "2*x**1.3"
    run.send(events.Judge(law.key, "rejected", 0))
    watcher.until(lambda snapshot: snapshot.state == "running")
    end = watcher.until_ended()
    assert end.answer.r2 > 0.9999
    assert [c for c in end.shown if c.exact] == [law]


def test_the_best_and_the_judged_are_refitted_under_another_loss(start):
    run, watcher = start(ENDLESS)
    first = watcher.until(lambda snapshot: len(snapshot.shown) == 2)
    run.send(events.Judge("?*x", "accepted", first.problem.revision))
    work = run.stop().work
    relative = Work(TABLE, choose_aim(TABLE, loss="relative"), work.studies, work.verdicts)
    end = start(work=relative)[1].until_ended()
    assert [candidate.key for candidate in end.shown] == ["?*x**?", "?*x"]
    assert [end.answer.key] == ["?*x"] == list(end.verdicts)
    assert end.answer.values != run.latest.answer.values


def test_what_a_worker_is_sent_holds_nothing_that_another_thread_may_change():
    problem = problem_of(noisy_power_law())
    candidate = candidate_of(problem, "c*x")
    before = pickle.dumps((problem, candidate))
    assert problem.for_sources.rows and candidate.text
    assert pickle.dumps((problem, candidate)) == before
