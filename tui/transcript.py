"""The page that shows the language model's last round."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from srtui.engine.opro.transcript import Answer, Transcript
from srtui.engine.text import counted, printable


def transcript_page(said: Transcript, model: str) -> Group:
    return Group(*_parts(said, model))


def _parts(said: Transcript, model: str) -> Iterator[RenderableType]:
    kind = "A seed round" if said.seeding else "A round"
    speaker = f" of {model}" if model else ""
    yield Text(printable(f"{kind}{speaker}, at temperature {said.temperature:.2g}"), "bold")
    fates = Counter(answer.fate for answer in said.answers).most_common()
    tally = ", ".join(f"{count} {fate}" for fate, count in fates)
    yield Text(f"{counted(len(said.answers), 'line')}{tally and ': '}{tally}")
    if said.answers:
        yield _heading("What it wrote")
        yield _fates(said.answers)
    if said.blends:
        yield _heading("Put together from its terms")
        yield _fates(said.blends)
    yield _heading("What it was asked" + ", with a plot" * bool(said.prompt.picture))
    yield _verbatim(said.prompt.instruction)
    yield _heading("How its reply was begun for it")
    yield _verbatim(said.prompt.reply_start)


def _heading(text: str) -> Text:
    return Text.assemble("\n", (text, "bold underline"))


def _fates(answers: Sequence[Answer]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for answer in answers:
        style = "" if answer.fate == "fitted" else "dim"
        table.add_row(Text(answer.fate, style), Text(printable(answer.text.strip()), style))
    return table


def _verbatim(text: str) -> Text:
    return Text("\n".join(map(printable, text.split("\n"))))
