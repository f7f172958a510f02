"""A widget that lays out its own lines, and sends only those that changed."""

from typing import ClassVar

from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

_BYTES_A_LINE, _BYTES_A_SPAN = 25, 25  # of escape codes


class LinesWidget(Widget):
    """Its content is `Text`, which is never read as markup."""

    bytes_sent: ClassVar[int] = 0  # by all such widgets, roughly

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Text] = []

    def draw(self, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self.size
        if width and height:
            old, self.lines = self.lines, self.draw(width, height)
            rows = [y for y in range(height) if old[y : y + 1] != self.lines[y : y + 1]]
            LinesWidget.bytes_sent += sum(
                _BYTES_A_LINE + len(line.plain.encode()) + _BYTES_A_SPAN * len(line.spans)
                for y, line in enumerate(self.lines)
                if y in rows
            )
            if rows:
                self.refresh(*(Region(0, y, width, 1) for y in rows))

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._style = self.rich_style  # too slow to work out for each line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = self.lines[y] if y < len(self.lines) else Text()
        style = self._style
        strip = Strip(line.render(self.app.console)).apply_style(style)
        return strip.adjust_cell_length(self.size.width, style)


def fitted(text: str, width: int, style: str = "") -> Text:
    """Padded or cut to exactly `width` cells."""
    line = Text(text)
    line.truncate(max(width, 1), overflow="ellipsis", pad=True)
    line.stylize(style)
    return line
