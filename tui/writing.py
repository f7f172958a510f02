"""Actions that bring the user's own formula."""

from srtui.engine.text import listed
from srtui.engine.user_formula import as_typed, user_proposal
from srtui.engine.wishes import Wishes
from srtui.tui.desk import Action, Desk
from srtui.tui.entry import CALLS, Entry
from srtui.tui.posing import grant


def _hints(desk: Desk, example: str) -> list[str]:
    symbols = list(desk.snapshot.problem.columns)
    return [
        f"Inputs: {listed(symbols)}. Any other name is a constant to fit.",
        f"For example:  {example.format(first=symbols[0], last=symbols[-1])}",
        "To start, bound or fix constants, add:  ; a=2, 0<b<50, fix c=0",
    ]


def _write(desk: Desk, text: str, is_replaced: bool) -> None:
    def propose(line: str) -> None:
        snapshot = desk.snapshot
        proposal = user_proposal(line, {}, snapshot.work.table, snapshot.problem)
        desk.last_formula = line
        desk.propose(proposal)
        desk.messages.remark("Your formula. Press g to go back to the answer.")

    problem = desk.snapshot.problem
    hints, words = _hints(desk, "a*exp(-{first}/b) + c"), [*problem.columns, *CALLS]
    question = f"{problem.target.symbol} ="
    desk.ask(Entry(question, propose, text=text, hints=hints, words=words, is_replaced=is_replaced))


def _edit(desk: Desk) -> None:
    _write(desk, as_typed(desk.selected) if desk.selected else "", is_replaced=False)


def _template(desk: Desk) -> None:
    problem = desk.snapshot.problem
    hints = _hints(desk, "a*exp(-{first}/b) * ?({last})")
    desk.ask(
        Entry(
            f"Template for {problem.target.symbol}, with a hole ? for the search to fill",
            lambda line: grant(desk, Wishes(template=line)),
            text=problem.aim.template or "",
            hints=[*hints, "An empty line lifts the template."],
            words=[*problem.columns, *CALLS],
        )
    )


WRITING = (
    Action(
        "n",
        "New formula",
        "Type a formula. It is fitted at once, as written.",
        lambda desk: _write(desk, desk.last_formula, is_replaced=True),
    ),
    Action("e", "Edit the formula", "Edit the selected formula, and fit the result.", _edit),
    Action("p", "Template", "Give a template: a formula with a hole to fill.", _template),
)
