"""The action that limits which formulas the sources may give."""

from srtui.engine.aim import OPERATOR_GROUPS
from srtui.engine.errors import Mistake
from srtui.engine.formula.operators import FUNCTIONS
from srtui.engine.wishes import Wishes
from srtui.engine.wording import banned_in_words
from srtui.tui.desk import Action, Desk
from srtui.tui.dialogs import Checklist, Choice
from srtui.tui.entry import Entry
from srtui.tui.posing import grant, grant_or_say

_OPERATORS = [
    f"Functions: {' '.join(FUNCTIONS)}",
    "Groups: trig, hyperbolic, functions. An empty line allows all.",
]
_WORDS = [*OPERATOR_GROUPS, *FUNCTIONS]


def _ban(desk: Desk) -> None:
    desk.ask(
        Entry(
            "Ban these functions, or / or **",
            lambda line: grant(desk, Wishes(ban=line)),
            text=banned_in_words(desk.snapshot.work.aim.limits),
            hints=_OPERATORS,
            words=_WORDS,
        )
    )


def _allow(desk: Desk) -> None:
    desk.ask(
        Entry(
            "Allow only these functions",
            lambda line: grant(desk, Wishes(allow=line)),
            hints=_OPERATORS,
            words=_WORDS,
        )
    )


def _cap(desk: Desk) -> None:
    def accept(line: str) -> None:
        if not (text := line.strip() or "0").isdecimal():
            raise Mistake("a size is a whole number", 0)
        grant(desk, Wishes(max_size=int(text)))

    hints = ["It counts nodes, as the list does: a*x + b has 5. An empty line lifts the limit."]
    text = str(desk.snapshot.work.aim.limits.most_size or "")
    desk.ask(Entry("The largest size", accept, text=text, hints=hints, is_replaced=True))


def _require(desk: Desk) -> None:
    def answered(chosen: list[str] | None) -> None:
        if chosen is not None:
            grant_or_say(desk, Wishes(require=chosen))

    problem = desk.snapshot.problem
    question = "Which inputs must every formula use?"
    desk.ask(Checklist(question, list(problem.columns), problem.aim.limits.required), answered)


def _switch_units(desk: Desk) -> None:
    grant_or_say(desk, Wishes(consistent_units=not desk.snapshot.work.aim.limits.consistent_units))


_LIMITS = (
    Action(None, "Ban functions", "Keep some functions out of the formulas.", _ban),
    Action(None, "Allow only some functions", "Keep all other functions out.", _allow),
    Action(None, "Cap the size", "Keep the formulas short.", _cap),
    Action(None, "Require an input", "Make every formula use it.", _require),
    Action(None, "Require consistent units", "Switch this on, or off again.", _switch_units),
)


def _menu(desk: Desk) -> None:
    def answered(choice: int | None) -> None:
        if choice is not None:
            _LIMITS[choice].run(desk)

    limits = desk.snapshot.work.aim.limits
    states = (
        banned_in_words(limits),
        "",
        limits.most_size,
        ", ".join(limits.required),
        "on" * limits.consistent_units,
    )
    choices = [
        [f"{action.title} (now {state})" if state else action.title]
        for action, state in zip(_LIMITS, states, strict=True)
    ]
    desk.ask(Choice("Limit the formulas", choices, "cancel"), answered)


LIMITING = (
    Action("l", "Limits", "Limits: ban functions, cap the size, require inputs or units.", _menu),
    *_LIMITS,
)
