"""Actions that change the problem."""

from srtui.engine.aiming import choose_aim
from srtui.engine.errors import SrtuiError
from srtui.engine.run import events
from srtui.tui.desk import Action, Desk
from srtui.tui.dialogs import Choice


def _choose_target(desk: Desk) -> None:
    work = desk.snapshot.work
    names = [column.name for column in work.table.numeric]

    def change(choice: int | None) -> None:
        if choice is None or names[choice] == work.aim.target:
            return
        studied = [aim for aim in work.studies if aim.target == names[choice]]
        try:
            aim = studied[-1] if studied else choose_aim(work.table, names[choice])
        except SrtuiError as error:
            desk.messages.notice(f"The target stays: {error}")
        else:
            desk.send(events.ChangeAim(aim))
            desk.messages.remark("")

    current = names.index(work.aim.target) if work.aim.target in names else 0
    choices = [[name] for name in names]
    desk.ask(Choice("Which column is the target?", choices, "cancel", current), change)


POSING = (
    Action("t", "Target", "Choose another target. The work on each one is kept.", _choose_target),
)
