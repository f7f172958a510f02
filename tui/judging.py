"""Actions on the selected candidate, and on the run."""

from functools import partial

from srtui.engine.candidate import Verdict
from srtui.engine.run import events
from srtui.engine.search.freeing import freed
from srtui.tui.desk import Action, Desk
from srtui.tui.detail import described
from srtui.tui.dialogs import Page


def _judge(verdict: Verdict, desk: Desk) -> None:
    if candidate := desk.selected:
        is_repeat = desk.snapshot.verdicts.get(candidate.key) == verdict
        revision = desk.snapshot.problem.revision
        desk.send(events.Judge(candidate.key, None if is_repeat else verdict, revision))


def _free(desk: Desk) -> None:
    if candidate := desk.selected:
        if proposal := freed(candidate, desk.snapshot.problem):
            desk.propose(proposal)
            desk.messages.remark("The same form with its numbers free. Press g to go back.")
        else:
            desk.messages.remark("Its numbers are all free already.")


def _show_in_full(desk: Desk) -> None:
    if candidate := desk.selected:
        desk.ask(Page(described(desk.snapshot, candidate)))


JUDGING = (
    Action(
        "a",
        "Accept",
        "Accept. The best accepted one is the answer, and is built on.",
        partial(_judge, "accepted"),
    ),
    Action(
        "r",
        "Reject",
        "Reject: its repeats are hidden, and the sources avoid it.",
        partial(_judge, "rejected"),
    ),
    Action(
        "u",
        "Undo",
        "Undo the last verdict, formula or change to the problem.",
        lambda desk: desk.send(events.Undo()),
    ),
    Action("f", "Free its numbers", "Fit the same form with its round numbers set free.", _free),
    Action("enter", "Show in full", "Show the candidate in full.", _show_in_full),
    Action(
        "space",
        "Pause or go on",
        "Pause, or go on after a pause or a stop.",
        lambda desk: desk.send(events.PauseOrGoOn()),
    ),
)
