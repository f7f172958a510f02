"""Every action, by subject."""

from srtui.tui.exporting import EXPORTING
from srtui.tui.judging import JUDGING
from srtui.tui.posing import POSING
from srtui.tui.viewing import VIEWING

SUBJECTS = {
    "Judge": JUDGING,
    "Pose the problem": POSING,
    "Look": VIEWING,
    "Take away": EXPORTING,
}
ACTIONS = [action for actions in SUBJECTS.values() for action in actions]
