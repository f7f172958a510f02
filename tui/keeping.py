"""Actions on the session file."""

from collections.abc import Callable
from pathlib import Path

from srtui.engine.errors import SrtuiError
from srtui.sessions.disk import check_new, is_session
from srtui.tui.desk import Action, Desk
from srtui.tui.dialogs import Choice
from srtui.tui.entry import Entry
from srtui.tui.errands import run_errand


def _is_watching(desk: Desk) -> bool:
    return desk.standing is not None and desk.standing.watching is not None


def _do(desk: Desk, doing: str, step: Callable[[], None], done: str = "") -> None:
    run_errand(desk, doing, step, lambda _: desk.messages.remark(done))


def _save_elsewhere(desk: Desk) -> None:
    if not (keeper := desk.keeper):
        return
    if _is_watching(desk):
        desk.messages.notice("Another srtui saves this session. Press T to take it over first.")
        return

    def save(line: str) -> None:
        try:
            path = Path(line.strip()).expanduser()
        except RuntimeError as error:
            raise SrtuiError("there is no such user's home folder") from error
        if not is_session(path):
            raise SrtuiError("the name must end in .json")
        check_new(path)
        _do(desk, "Saving…", lambda: keeper.save_as(path), f"From now on it is saved to {path}")

    hints = ["For example:  ~/work.json", "The old file stays as it was last saved."]
    desk.ask(Entry("Save the session to a new file", save, hints=hints))


def _take_over(desk: Desk) -> None:
    if not (desk.keeper and desk.standing and _is_watching(desk)):
        desk.messages.remark("This session is yours already.")
        return
    keeper = desk.keeper

    def chosen(choice: int | None) -> None:
        if choice == 1:
            _do(desk, "Waiting for its writer to save…", keeper.take_over, "It goes on here now.")

    if writer := desk.standing.watching:
        question = f"Take over? The other srtui, {writer}, will save and end."
        desk.ask(Choice(question, [["Keep watching"], ["Take over"]], "keep watching"), chosen)
    else:
        chosen(1)


def offer_refit(desk: Desk) -> None:
    if not (desk.keeper and desk.keeper.change):
        return
    keeper = desk.keeper

    def chosen(choice: int | None) -> None:
        if choice == 1:
            _do(desk, "Refitting…", keeper.refit)

    choices = [
        ["Go on with the data as it was saved"],
        [
            "Refit every candidate on the new data",
            "Verdicts stay. The old fits are kept in a copy.",
        ],
    ]
    desk.ask(Choice(desk.keeper.change, choices, "as saved"), chosen)


def _refit(desk: Desk) -> None:
    if desk.keeper and desk.keeper.change:
        offer_refit(desk)
    else:
        desk.messages.remark("The data file had not changed when this session was opened.")


KEEPING = (
    Action("S", "Save elsewhere", "Save the session to a new file from now on.", _save_elsewhere),
    Action("T", "Take over", "Take over a session that you are only watching.", _take_over),
    Action(None, "Refit on changed data", "Refit on the data file as it is now.", _refit),
)
