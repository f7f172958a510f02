"""How the screen suits any terminal: it takes the terminal's own colours, and can keep to ASCII."""

import codecs
import locale
import os
import sys
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

from rich.cells import cell_len
from rich.segment import Segment
from textual.app import App
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import Theme

from srtui.tui.lines import LinesWidget
from srtui.tui.marks import BRAILLE, QUADRANTS

# Only a list's cursor has a background of its own. Textual's lists ignore reversed text, so it is
# also underlined, which needs no colour.
_THEME = Theme(
    name="terminal",
    ansi=True,
    primary="ansi_cyan",
    warning="ansi_magenta",
    error="ansi_red",
    success="ansi_green",
    variables={
        **dict.fromkeys(
            (
                *("ansi-background", "ansi-foreground", "surface", "panel"),
                *("border", "border-blurred", "footer-key-foreground"),
                *("input-selection-background", "screen-selection-background"),
                *("scrollbar-background", "scrollbar-background-hover"),
                *("scrollbar-background-active", "scrollbar"),
            ),
            "ansi_default",
        ),
        "block-cursor-foreground": "ansi_black",
        "block-cursor-background": "ansi_cyan",
        "block-cursor-text-style": "bold underline",
        "block-cursor-blurred-text-style": "bold underline",
    },
)

_STAND_INS = {
    "-": "─━╌−–—▔▃",
    "|": "│┃╷╵⎜⎟·▏▕▎▊",
    "+": "┌┐└┘├┤┬┴┼╭╮╰╯✓",
    "/": "╱⎛⎠",
    "\\": "╲⎝⎞",
    "#": QUADRANTS + "▆▇",
    "=": "▅",
    "_": "▁▂",
    "*": "●★•",
    "o": "○°",
    "@": "◆",
    "x": "×✗",
    "X": "╳χ",
    "~": "░…±≈",
    "!": "┊⚠",
    "^": "║↑▲",
    "v": "↓▼",
    "<": "←≤",
    ">": "→≥▸▶❯",
    "'": "‘’′",
    '"': "“”",
}
_BY_CHARACTER = {wide: plain for plain, group in _STAND_INS.items() for wide in group}
_SPELLED = {"±σ": "+/-sigma", "/σ": "/sigma", "±": "+/-", "χ²": "chi^2"}
_TOP_DOTS, _MIDDLE_DOTS, _BOTTOM_DOTS = 0b00001001, 0b00110110, 0b11000000


def to_ascii(text: str) -> str:
    """As wide as `text`, so that nothing moves."""
    if text.isascii():
        return text
    return "".join(map(_stand_in, text.replace(" ± ", "+/-").replace("\u00a0±\u00a0", "+/-")))


@cache
def _stand_in(character: str) -> str:
    if character.isascii() or character in _BY_CHARACTER:
        return _BY_CHARACTER.get(character, character)
    if 0 < (dots := ord(character) - BRAILLE) < 256:
        top, middle, bottom = (bool(dots & row) for row in (_TOP_DOTS, _MIDDLE_DOTS, _BOTTOM_DOTS))
        return ":" if top and bottom else "'" if top else "." if bottom or not middle else "-"
    # An accent goes, ² becomes 2, and a Greek letter becomes the first of its name.
    base = unicodedata.normalize("NFKD", character)[0]
    name = unicodedata.name(base, "")
    if name.startswith("GREEK") and base.isalpha():
        initial = name.split()[-1][0]
        base = initial if base.isupper() else initial.lower()
    base = _BY_CHARACTER.get(base, base)
    return (base if base.isascii() else "?") * cell_len(character)


class _AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [segment._replace(text=to_ascii(segment.text)) for segment in segments]


# A process has one terminal, and so one mode.
ASCII = _AsciiFilter(enabled=False)


def spelled_out(text: str) -> str:
    """For ASCII mode, where a sign needs more than its one cell and the layout is still open."""
    for sign, words in _SPELLED.items() if ASCII.enabled else ():
        text = text.replace(sign, words)
    return text


def needs_ascii() -> bool:
    """The Linux console has no braille. No locale at all, as in a container, counts as UTF-8."""
    # Python puts UTF-8 in place of the C locale, and this flag is then the trace of that.
    is_c = bool(sys.flags.utf8_mode) and os.environ.get("LANG") in ("C", "POSIX")
    is_utf8 = codecs.lookup(locale.getencoding()).name == "utf-8"
    return is_c or not is_utf8 or os.environ.get("TERM") == "linux"


def switch_ascii(app: App[Any]) -> None:
    ASCII.enabled = not ASCII.enabled
    for screen in app.screen_stack:
        for widget in screen.walk_children(LinesWidget):
            widget.redraw()
        screen.refresh()
        screen.query("*").refresh()


class AdaptedApp(App[None]):
    def __init__(self, is_ascii: bool) -> None:
        super().__init__(ansi_color=True)
        self.register_theme(_THEME)
        self.theme = _THEME.name
        ASCII.enabled = is_ascii

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *[ASCII] * ASCII.enabled]
