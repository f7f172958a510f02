"""Every action, by subject."""

from srtui.tui.browsing import BROWSING
from srtui.tui.exporting import EXPORTING
from srtui.tui.inspecting import INSPECTING
from srtui.tui.judging import JUDGING
from srtui.tui.keeping import KEEPING
from srtui.tui.limiting import LIMITING
from srtui.tui.posing import POSING
from srtui.tui.prompting import PROMPTING
from srtui.tui.viewing import VIEWING
from srtui.tui.writing import WRITING

SUBJECTS = {
    "Judge": JUDGING,
    "Bring what you know": (*WRITING, *LIMITING, *POSING),
    "The language model": PROMPTING,
    "Look": (*BROWSING, *VIEWING, *INSPECTING),
    "Take away": (*EXPORTING, *KEEPING),
}
ACTIONS = [action for actions in SUBJECTS.values() for action in actions]
