"""Any work comes back from its file as it was."""

import math
import tempfile
from dataclasses import fields
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from srtui.engine.aim import Aim
from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.data.table import Column, Table
from srtui.engine.formula.tree import constant_names
from srtui.engine.problem import pose
from srtui.engine.run.events import Snapshot
from srtui.engine.run.work import Study, Work
from srtui.sessions.loading import Session, load_session
from srtui.sessions.saving import Saver
from srtui.sessions.schema import Settings
from srtui.sessions.store import Store
from tests.engine.test_formula import skeletons

NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
SIZES = st.floats(0, allow_infinity=False)
BOUNDS = st.tuples(st.just(-math.inf) | st.floats(-9, 0), st.floats(0, 9) | st.just(math.inf))


@st.composite
def candidates(draw):
    skeleton = draw(skeletons(NUMBERS))
    names = constant_names(skeleton)
    return Candidate(
        skeleton,
        draw(st.sampled_from(["llm", "botfip", "search", "user"])),
        bounds={name: draw(BOUNDS) for name in names if draw(st.booleans())},
        values={name: draw(NUMBERS) for name in names},
        standard_errors={name: draw(st.none() | SIZES) for name in names},
        error=draw(SIZES),
        rms=draw(SIZES),
        r2=draw(NUMBERS),
        digits=draw(st.integers(1, 17)),
        exact=draw(st.booleans()),
    )


@st.composite
def works(draw):
    names = draw(st.lists(st.text(min_size=4), min_size=3, max_size=3, unique=True))
    cells = st.lists(st.floats(-1e300, 1e300), min_size=4, max_size=4)
    columns = tuple(
        Column(
            name, symbol, draw(st.none() | st.text()), "number", np.array([*draw(cells), np.nan])
        )
        for name, symbol in zip(names, "xzy", strict=True)
    )
    aim = Aim(names[2], tuple(names[:2]))
    found = draw(st.lists(candidates(), min_size=1, max_size=4, unique_by=lambda c: c.key))
    verdicts = {c.key: draw(st.sampled_from(["accepted", "rejected"])) for c in found[1:]}
    table = Table(draw(st.text()), columns)
    return Work(table, aim, {aim: Study(tuple(found))}, {aim.target: verdicts})


def facts(proposal):
    named = {field.name: getattr(proposal, field.name) for field in fields(proposal)}
    return named | {"skeleton": proposal.form, "key": proposal.key}


@given(works(), candidates())
@settings(max_examples=60)
def test_what_is_saved_is_loaded(work, typed):
    unfitted = Proposal(typed.skeleton, "user", starts=typed.values, bounds=typed.bounds)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "work.json")
        saver = Saver(Store(path), Session("id", work, Settings(), Path("-")), None)
        saver.hear(Snapshot(work, pose(work.table, work.aim), (), None, unfitted=(unfitted,)))
        saver.close()
        loaded = load_session(path)
    assert list(map(facts, loaded.work.study.candidates)) == list(map(facts, work.study.candidates))
    assert list(map(facts, loaded.unfitted)) == [facts(unfitted)]
    assert (loaded.work.aim, loaded.work.verdicts) == (work.aim, work.verdicts)
    for theirs, ours in zip(loaded.work.table.columns, work.table.columns, strict=True):
        assert (theirs.name, theirs.unit) == (ours.name, ours.unit)
        assert theirs.values.tobytes() == ours.values.tobytes()
