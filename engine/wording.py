"""How the app and the command line put results into words."""

import math
from decimal import Decimal

from srtui.engine.aim import OPERATOR_GROUPS, Aim, Limits
from srtui.engine.candidate import Candidate
from srtui.engine.likeness import repeats
from srtui.engine.problem import Problem
from srtui.engine.ranking import rivals
from srtui.engine.run.events import Snapshot, State
from srtui.engine.run.work import Progress
from srtui.engine.text import counted, listed

_ENDINGS: dict[State, str] = {
    "exact": "the fit is exact, to the data's rounding",
    "stalled": "the answer has stopped improving",
    "spent": "the budget is spent",
    "exhausted": "no source has more to propose",
}
_MOST_RIVALS = 2
_MOST_DIGITS = 12
_NOISE_KINDS = {
    "constant": "constant noise",
    "proportional": "noise in proportion to the value",
    "mixed": "noise that grows with the value",
}


def problem_in_words(problem: Problem) -> str:
    inputs = listed([column.name for column in problem.inputs])
    rows = counted(problem.rows, "row")
    if problem.rows_left_out:
        is_by_choice = problem.aim.where or problem.aim.left_out
        rows += f", {problem.rows_left_out:,} left out" + " for missing values" * (not is_by_choice)
    terms = terms_in_words(problem.aim)
    return "; ".join([f"target {problem.target.name} from {inputs}", rows, *terms])


def terms_in_words(aim: Aim) -> list[str]:
    """What the user has laid down, beyond the columns and the loss."""
    limits, rows = aim.limits, listed([f"{row + 1}" for row in aim.left_out], most=4)
    terms = [
        aim.where and f"where {aim.where.strip()}",
        rows and f"without row{'s' * (len(aim.left_out) > 1)} {rows}",
        aim.template and f"template {aim.template.strip()}",
        limits.banned and f"no {banned_in_words(limits)}",
        limits.most_size and f"size at most {limits.most_size}",
        limits.required and f"must use {listed(limits.required)}",
        limits.consistent_units and "units must agree",
        *(f"{name} = {formula}" for name, formula in aim.derived),
    ]
    return [term for term in terms if isinstance(term, str) and term]


def banned_in_words(limits: Limits) -> str:
    """As the user may type them."""
    names, groups = list(limits.banned), []
    for group, members in sorted(OPERATOR_GROUPS.items()):
        if set(members) <= set(names):
            groups.append(group)
            names = [name for name in names if name not in members]
    return ", ".join(groups + names)


def loss_in_words(problem: Problem) -> str:
    weighted_by = problem.aim.uncertainty
    return f"{problem.loss_name} (by {weighted_by})" if weighted_by else problem.loss_name


def noise_in_words(problem: Problem, candidate: Candidate) -> list[str]:
    """What the automatic loss inferred, the error on the held-out rows, and any fault in units."""
    facts = []
    if problem.aim.loss == "auto" and not candidate.exact:
        facts.append(_NOISE_KINDS[candidate.noise.kind])
    if candidate.outliers:
        facts.append(f"{counted(candidate.outliers, 'outlier')} set aside")
    if candidate.held_out_error is not None:
        rows = counted(len(problem.held_out), "held-out row")
        facts.append(f"error {candidate.held_out_error:.4g} on {rows}")
    if fault := problem.dimensions.fault(candidate.skeleton, candidate.values):
        facts.append(f"its units cannot agree: {fault}")
    return facts


def ending_in_words(snapshot: Snapshot) -> str:
    if snapshot.has_found_nothing:
        return "nothing was found: no formula explains the target better than a constant"
    if snapshot.state == "exhausted" and snapshot.unloaded:
        return "the model is unloaded"
    return _ENDINGS[snapshot.state]


def effort_in_words(snapshot: Snapshot) -> str:
    study = snapshot.work.study
    tried = f"{study.tried:,} tried"
    model = study.progress.get("llm", Progress())
    if model.iterations:
        return f"iteration {model.iterations} · {tried}"
    return f"seed round {model.seed_rounds} · {tried}" if model.seed_rounds else tried


def r2_in_words(r2: float) -> str:
    """Cut short and never rounded up, so that only a perfect fit reads as 1."""
    if r2 >= 1:
        return "1"
    if r2 <= -10:
        return _plain(r2, 2)
    places = 6 if r2 > 0.999 else 4
    return f"{math.floor(r2 * 10**places + 1e-9 * (r2 < 0.5)) / 10**places:.{places}f}"


def constants_in_words(candidate: Candidate, problem: Problem) -> list[str]:
    units = problem.dimensions.constant_units(candidate.skeleton, candidate.values)

    def in_words(name: str, value: float) -> str:
        error, unit = candidate.standard_errors[name], f" {units[name]}" * bool(units[name])
        if name in candidate.fixed:
            return f"{name} = {value:.12g}{unit} (fixed)"
        if value in candidate.bounds.get(name, ()):
            return f"{name} = {value:.12g}{unit} (at its bound)"
        if error is None:
            return f"{name} = {value:.{candidate.digits}g}{unit} (not determined)"
        return f"{name} = {_with_error(value, error, candidate.digits)}{unit}"

    return [in_words(name, value) for name, value in candidate.values.items()]


def _with_error(value: float, error: float, fit_digits: int) -> str:
    """Both down to the second digit of the error, and with one power of ten if they need any."""
    if not error:
        return f"{_plain(value, fit_digits)} ± 0"
    last, first = _decade(error) - 1, _decade(max(abs(value), error))
    if first - last > _MOST_DIGITS + 1:  # such an error is the arithmetic's, and claims too much
        return f"{_plain(value, _MOST_DIGITS)} (to all these digits)"
    power = 0 if -4 <= first < 6 else first
    pair = " ± ".join(
        f"{Decimal(round(number, -last)).scaleb(-power):z.{max(0, power - last)}f}"
        for number in (value, error)
    )
    return f"({pair})e{power:+03}" if power else pair


def _decade(size: float) -> int:
    """Once it is rounded to two digits."""
    return Decimal(f"{size:.1e}").adjusted()


def _plain(value: float, digits: int) -> str:
    """130 and not 1.3e+02."""
    text = f"{value:.{digits}g}"
    return f"{float(text):.0f}" if "e+" in text and abs(value) < 1e6 else text


def result_in_words(snapshot: Snapshot, candidate: Candidate) -> list[str]:
    problem, verdict = snapshot.problem, snapshot.verdicts.get(candidate.key)
    scores = f"{loss_in_words(problem)} {candidate.error:.4g}, R² {r2_in_words(candidate.r2)}"
    lines = [f"{problem.target.symbol} = {candidate.text}"]
    lines.append(f"  {scores}, size {candidate.size}, source {candidate.source}")
    lines[-1] += f", {verdict}" if verdict else ""
    if facts := noise_in_words(problem, candidate):
        lines.append(f"  {', '.join(facts)}")
    if candidate.values:
        lines.append(f"  as {candidate.form}, with standard errors that assume this form:")
        lines += [f"    {constant}" for constant in constants_in_words(candidate, problem)]
    return lines


def rivals_in_words(snapshot: Snapshot) -> list[str]:
    """Other curves that the data supports about as well as an answer that nobody has judged."""
    answer, problem = snapshot.answer, snapshot.problem
    if answer is None or answer.exact or snapshot.verdicts:
        return []
    distinct = [answer]
    for rival in rivals(answer, snapshot.shown, problem):
        if not any(repeats(rival, c, problem) or repeats(c, rival, problem) for c in distinct):
            distinct.append(rival)
    return [f"  about as likely: {rival.text}" for rival in distinct[1 : 1 + _MOST_RIVALS]]
