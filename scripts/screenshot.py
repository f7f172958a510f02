"""`python -m scripts.screenshot` runs the app in a pseudo-terminal, and draws what it shows."""

import os
import tempfile
from functools import cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from pyte.screens import Char

from tests.terminal import Terminal

PICTURE = Path(__file__).parents[1] / "docs" / "screenshot.png"
COLUMNS, LINES = 156, 36
WIDTH, HEIGHT, MARGIN, FONT_SIZE = 12, 24, 16, 20  # pixels
PAPER, INK = "#15181e", "#d8dee9"
COLOURS = {
    "black": PAPER,
    "brightblack": "#6b7385",
    "red": "#e06c75",
    "green": "#98c379",
    "brown": "#e5c07b",
    "blue": "#61afef",
    "magenta": "#c678dd",
    "cyan": "#56b6c2",
    "white": INK,
}
_BRAILLE = 0x2800
_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))  # by bit


@cache
def _font(is_bold: bool) -> ImageFont.FreeTypeFont:
    name = "DejaVuSansMono-Bold.ttf" if is_bold else "DejaVuSansMono.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), FONT_SIZE)


def _colour(name: str, default: str) -> str:
    named = COLOURS.get(name) or COLOURS.get(name.removeprefix("bright"))
    return default if name == "default" else named or f"#{name}"


def _draw(pen: ImageDraw.ImageDraw, x: int, y: int, cell: Char) -> None:
    ink, paper = _colour(cell.fg, INK), _colour(cell.bg, PAPER)
    if cell.reverse:
        ink, paper = paper, ink
    pen.rectangle((x, y, x + WIDTH - 1, y + HEIGHT - 1), paper)
    if 0 <= (bits := ord(cell.data[0]) - _BRAILLE) < 256:  # the font has no braille
        for bit, (across, down) in enumerate(_DOTS):
            if bits >> bit & 1:
                pen.circle(
                    (x + (across + 0.5) * WIDTH / 2, y + (down + 0.5) * HEIGHT / 4), 1.5, ink
                )
    else:
        pen.text((x, y), cell.data, ink, _font(cell.bold))


def picture_of(terminal: Terminal) -> Image.Image:
    picture = Image.new("RGB", (COLUMNS * WIDTH + 2 * MARGIN, LINES * HEIGHT + 2 * MARGIN), PAPER)
    pen = ImageDraw.Draw(picture)
    for line in range(LINES):
        for column in range(COLUMNS):
            _draw(
                pen, MARGIN + column * WIDTH, MARGIN + line * HEIGHT, terminal.cells[line][column]
            )
    return picture


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_DATA_HOME=folder, XDG_CONFIG_HOME=folder)
        with Terminal("demo", "--no-ascii", columns=COLUMNS, lines=LINES) as terminal:
            terminal.wait_for("Stopped", seconds=900)
            terminal.press("a")
            terminal.wait_for("Accepted")
            while terminal.read(1):
                pass
            picture_of(terminal).quantize(128).save(PICTURE, optimize=True)
            terminal.press("q")
            terminal.wait_for("Resume with")
            terminal.process.wait()


if __name__ == "__main__":
    main()
