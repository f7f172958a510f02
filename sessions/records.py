"""Between the engine's objects and the session file's records."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from weakref import WeakKeyDictionary

from srtui.engine.aim import Aim, Limits
from srtui.engine.amending import amended
from srtui.engine.candidate import Candidate, Proposal, Suggestion, Verdict
from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.parse import parse_saved
from srtui.engine.formula.tree import Node, constant_names
from srtui.engine.noise import Noise
from srtui.engine.opro.hints import hints_in
from srtui.engine.run.work import Progress, Study, Work
from srtui.sessions import schema

# Each save holds thousands of candidates, few of them new, and competes with the keys for the GIL.
_RECORDS: WeakKeyDictionary[Candidate, schema.CandidateRecord] = WeakKeyDictionary()


def aim_record(aim: Aim) -> schema.AimRecord:
    return schema.AimRecord(**asdict(aim))


def candidate_record(candidate: Candidate, verdict: Verdict | None) -> schema.CandidateRecord:
    if (record := _RECORDS.get(candidate)) is None:
        record = _RECORDS[candidate] = _unjudged_record(candidate)
    return record.model_copy(update={"verdict": verdict}) if verdict else record


def _unjudged_record(candidate: Candidate) -> schema.CandidateRecord:
    return schema.CandidateRecord(
        skeleton=candidate.form,
        source=candidate.source,
        verdict=None,
        constants=[
            schema.ConstantRecord(
                name=name,
                value=value,
                stderr=candidate.standard_errors[name],
                bounds=_ends(candidate.bounds[name]) if name in candidate.bounds else None,
            )
            for name, value in candidate.values.items()
        ],
        error=candidate.error,
        rms=candidate.rms,
        r2=candidate.r2,
        digits=candidate.digits,
        exact=candidate.exact,
        noise=schema.NoiseRecord(**asdict(candidate.noise)),
        outliers=candidate.outliers,
        strain=candidate.strain,
        held_out_error=candidate.held_out_error,
        suggestion=schema.SuggestionRecord(**asdict(made))
        if (made := candidate.suggestion)
        else None,
    )


def _ends(bounds: tuple[float, float]) -> schema.Ends:
    low, high = (end if math.isfinite(end) else None for end in bounds)
    return low, high


def _bounds(ends: schema.Ends) -> tuple[float, float]:
    low, high = ends
    return -math.inf if low is None else low, math.inf if high is None else high


def formula_record(formula: Proposal) -> schema.FormulaRecord:
    return schema.FormulaRecord(
        skeleton=formula.form,
        constants=constant_names(formula.skeleton),
        starts=dict(formula.starts),
        bounds={name: _ends(bounds) for name, bounds in formula.bounds.items()},
    )


def restored_formula(record: schema.FormulaRecord, variables: Mapping[str, str]) -> Proposal:
    constants = {*record.constants, *record.starts, *record.bounds}
    bounds = {name: _bounds(ends) for name, ends in record.bounds.items()}
    skeleton = _skeleton(record.skeleton, variables, constants)
    return Proposal(skeleton, "user", starts=record.starts, bounds=bounds)


def _skeleton(text: str, symbols: Iterable[str], constants: set[str]) -> Node:
    # A formula may be older than an input that has the name of one of its constants.
    skeleton = parse_saved(text, {name: name for name in symbols if name not in constants})
    if constants != set(constant_names(skeleton)):
        raise SrtuiError(f"the constants of {text[:60]} do not match it")
    return skeleton


def _aim(record: schema.AimRecord) -> Aim:
    return replace(Aim(**dict(record)), limits=Limits(**dict(record.limits)))


def study_records(work: Work) -> list[schema.StudyRecord]:
    return [
        schema.StudyRecord(
            problem=aim_record(aim),
            progress={
                name: schema.ProgressRecord(**asdict(p)) for name, p in study.progress.items()
            },
            tried=study.tried,
            seconds=study.seconds,
            history=list(study.history),
            candidates=[
                candidate_record(candidate, work.verdicts.get(aim.target, {}).get(candidate.key))
                for candidate in study.candidates
            ],
        )
        for aim, study in work.studies.items()
    ]


def restored_work(
    record: schema.SessionRecord, table: Table, journal: Iterable[schema.JournalEntry]
) -> Work:
    studies: dict[Aim, Study] = {}
    verdicts: dict[str, dict[str, Verdict]] = {}

    def restore(aim: Aim, records: Iterable[schema.CandidateRecord]) -> None:
        symbols = [column.symbol for column in map(amended(table, aim).column, aim.inputs)]
        study, judged = studies.get(aim, Study()), verdicts.setdefault(aim.target, {})
        candidates = {candidate.key: candidate for candidate in study.candidates}
        for saved in records:
            candidate = _candidate(saved, symbols)
            candidates.setdefault(candidate.key, candidate)
            if not saved.verdict:
                _RECORDS[candidate] = saved
            judged.pop(candidate.key, None)
            if saved.verdict:
                judged[candidate.key] = saved.verdict
        studies[aim] = replace(study, candidates=tuple(candidates.values()))

    for study in record.studies:
        progress = {name: Progress(**dict(saved)) for name, saved in study.progress.items()}
        aim = _aim(study.problem)
        studies[aim] = Study((), progress, study.tried, study.seconds, tuple(study.history))
        restore(aim, study.candidates)
    for entry in journal:
        if entry.session == record.id:
            restore(_aim(entry.problem), [entry.candidate])
    hints = {target: hints_in(texts) for target, texts in record.hints.items()}
    return Work(table, _aim(record.problem), studies, verdicts, hints)


def _candidate(record: schema.CandidateRecord, symbols: list[str]) -> Candidate:
    values = {constant.name: constant.value for constant in record.constants}
    return Candidate(
        _skeleton(record.skeleton, symbols, set(values)),
        record.source,
        values=values,
        bounds={c.name: _bounds(c.bounds) for c in record.constants if c.bounds},
        standard_errors={constant.name: constant.stderr for constant in record.constants},
        error=record.error,
        rms=record.rms,
        r2=record.r2,
        digits=record.digits,
        exact=record.exact,
        noise=Noise(**dict(record.noise)),
        outliers=record.outliers,
        strain=record.strain,
        held_out_error=record.held_out_error,
        suggestion=Suggestion(**dict(record.suggestion)) if record.suggestion else None,
    )
