"""The command line. Commands import their work when they run, so that `--help` is quick."""

import csv
import gc
import math
import sys
from contextlib import nullcontext, suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
from click.shell_completion import CompletionItem

from srtui.botfip_commands import botfip
from srtui.doctor_command import doctor
from srtui.engine.data.reading import GUESSED
from srtui.engine.errors import SrtuiError
from srtui.engine.source_names import Automatic
from srtui.engine.text import printable
from srtui.examples import EXAMPLES, example_path
from srtui.export_commands import export, predict
from srtui.flags import PATH, together
from srtui.model_flags import MODEL_OPTIONS, tuning_in
from srtui.reading_commands import inspect, reading_from, with_reading_options
from srtui.sessions.disk import is_session

if TYPE_CHECKING:
    from srtui.options import Options

_SOURCES = get_args(Automatic.__value__)
_SECONDS_OF_A_PIPED_DEMO = 10


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """What does not begin with a command is for the app."""
        if args and args[0] not in (*self.commands, "--help", "-h", "--version"):
            args = ["app", *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """A file may stand for a command. Bash offers its own files or our words, never both."""
        if commands := super().shell_complete(ctx, incomplete):
            files = sorted(file.name for file in Path().glob(f"{incomplete or '[!.]'}*"))
            return commands + [CompletionItem(name) for name in files if name.isprintable()]
        return [CompletionItem(incomplete, type="file")]

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (SrtuiError, click.UsageError) as error:
            is_usage = isinstance(error, click.UsageError)
            cause = error.format_message() if isinstance(error, click.UsageError) else str(error)
            click.echo(f"srtui: {printable(cause)}", err=True)
            ctx.exit(2 if is_usage else 1)


def _names(_: click.Context, __: click.Parameter, text: str | None) -> tuple[str, ...] | None:
    if text is None:
        return None
    if not (
        names := tuple(
            name.strip() for name in next(csv.reader([text.replace("\n", " ")]), []) if name.strip()
        )
    ):
        raise click.BadParameter("it is empty")
    return names


def _sources(ctx: click.Context, option: click.Parameter, text: str | None) -> object:
    names = _names(ctx, option, text)
    for name in set(names or ()) - set(_SOURCES):
        raise click.BadParameter(f"'{name}' is not one of {', '.join(_SOURCES)}")
    return names


def _names_or_none(ctx: click.Context, option: click.Parameter, text: str | None) -> object:
    """Empty text takes back what a session had."""
    return () if text == "" else _names(ctx, option, text)


def _rows(ctx: click.Context, option: click.Parameter, text: str | None) -> object:
    if not text:
        return _names_or_none(ctx, option, text)
    return tuple(click.IntRange(min=1)(row, option, ctx) for row in _names(ctx, option, text) or ())


def _pairs(ctx: click.Context, option: click.Parameter, text: str | None) -> dict[str, str]:
    pairs = {}
    for pair in _names(ctx, option, text) or ():
        name, equals, value = pair.rpartition("=")
        if not equals:
            raise click.BadParameter(f"'{pair}' is not of the form {option.metavar}")
        pairs[name.strip()] = value
    return pairs


def _starts(ctx: click.Context, option: click.Parameter, text: str | None) -> dict[str, float]:
    starts = {}
    for name, number in _pairs(ctx, option, text).items():
        try:
            starts[name] = _finite(ctx, option, float(number))
        except ValueError:
            raise click.BadParameter(f"'{name}={number}' is not of the form a=1.5") from None
    return starts


def _finite(_: click.Context, __: click.Parameter, number: Any) -> Any:
    if number is not None and not math.isfinite(number):
        raise click.BadParameter(f"{number} is not a finite number")
    return number


_DATA_OR_SESSION = click.argument("file", metavar="DATA|SESSION.json", type=PATH)
_with_run_options = together(
    click.option(
        "--target", metavar="COL", help="Column to explain. Default: the last of numbers."
    ),
    click.option(
        "--inputs", metavar="A,B", callback=_names, help="Columns to use. Default: the others."
    ),
    click.option(
        "--loss",
        type=click.Choice(["auto", "plain", "relative", "robust", "weighted"]),
        help="Default: weighted by an uncertainty column, else auto, which infers the noise.",
    ),
    click.option("--uncertainty", metavar="COL", help="Column of the target's error bars."),
    click.option("--drop", metavar="A,B", callback=_names, help="Columns not to use."),
    click.option("--derive", metavar="NAME=F", multiple=True, help="Add a column. Repeatable."),
    click.option("--where", metavar="CONDITION", help="Use only these rows, as in '0 < t <= 5'."),
    click.option("--leave-out", metavar="3,17", callback=_rows, help="Rows not to use, from 1."),
    click.option("--units", metavar="t=s,x=m", callback=_pairs, help="Units of columns."),
    click.option("--consistent-units/--any-units", default=None, help="Whether units must agree."),
    click.option(
        "--template", metavar="F", help="A formula with a hole, as in 'a*exp(-t/b)*?(x)'."
    ),
    click.option("--ban", metavar="A,B", help="Operators not to use, or trig or hyperbolic."),
    click.option("--allow", metavar="A,B", help="The only functions to use."),
    click.option("--max-size", metavar="N", type=click.IntRange(min=0), help="In nodes."),
    click.option(
        "--require", metavar="A,B", callback=_names_or_none, help="Inputs that must appear."
    ),
    *MODEL_OPTIONS,
    click.option(
        "--sources", metavar="A,B", callback=_sources, help="Of llm, botfip, search. Default: all."
    ),
    click.option("--botfip", metavar="PATH", type=PATH, help="Your own Botfip checkpoint."),
    click.option("--formula", metavar="F", help="Fit this too; with --time 0, only this."),
    click.option("--start", metavar="a=1,b=2", callback=_starts, help="Starts for its constants."),
    click.option(
        "--time",
        metavar="SECONDS",
        type=click.FloatRange(min=0),
        callback=_finite,
        help="Time limit.",
    ),
    click.option(
        "--iterations", metavar="N", type=click.IntRange(min=0), help="Rounds, after the seeds."
    ),
    click.option(
        "--jobs", metavar="N", type=click.IntRange(min=1), help="CPUs. Default: all, up to 8."
    ),
    click.option("--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), help="Default: 0."),
    click.option("--session", metavar="PATH", type=PATH, help="Save here, or resume from here."),
    click.option("--take-over", is_flag=True, help="Have the session's writer save and end."),
    click.option("--refit", is_flag=True, help="Refit the session on its data as it is now."),
    click.option("--json", is_flag=True, help="Print the full report as JSON."),
    click.option("--yes", is_flag=True, help="Agree to download a large model."),
    click.option(
        "--ascii/--no-ascii", default=None, help="Draw the app in ASCII. Default: by the terminal."
    ),
    with_reading_options,
)


def _options(given: dict[str, Any]) -> Options:
    if given["start"] and given["formula"] is None:
        raise click.UsageError("--start needs --formula")
    if given["session"] and not is_session(given["session"]):
        raise click.UsageError("the name given to --session must end in .json")
    from srtui.engine.wishes import Wishes
    from srtui.options import Options

    wishes = Wishes(**{field.name: given.pop(field.name) for field in fields(Wishes)})
    reading = reading_from(given)
    if reading != GUESSED and is_session(given["file"]):
        raise click.UsageError(
            "a session keeps its data as it was read; give these flags with DATA"
        )
    tuning = tuning_in(given)
    return Options(wishes=wishes, reading=reading, tuning=tuning, **given)


@click.group(
    cls=_Commands,
    subcommand_metavar="DATA | SESSION.json | COMMAND",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="srtui")
def main() -> None:
    """Find the formula behind your data.

    \b
    srtui demo           opens the app on an example
    srtui data.csv       opens the app on a table, and takes the options of `fit`
    srtui session.json   goes on where a session stopped
    """


main.add_command(botfip)


@main.command(hidden=True)
@_DATA_OR_SESSION
@_with_run_options
def app(**given: Any) -> None:
    """Open the app or, with no terminal, act as `fit`."""
    _run(given, in_app=_can_show_the_app(given["file"]))


def _run(given: dict[str, Any], in_app: bool) -> None:
    from srtui.engine.run.nursery import early_start

    # A resumed app has its list to show, and should not share the machine until it has.
    with nullcontext() if in_app and is_session(given["file"]) else early_start():
        gc.disable()  # until the run is set up, since collecting slows that by a fifth
        if in_app:
            from srtui.app_command import run_app as run
        else:
            from srtui.fit_command import run_fit as run
        try:
            run(_options(given))
        finally:
            gc.enable()


def _can_show_the_app(file: Path) -> bool:
    has_keys = _has_terminal() if str(file) in ("-", "/dev/stdin") else sys.stdin.isatty()
    return has_keys and sys.stdout.isatty() and sys.stderr.isatty()


def _has_terminal() -> bool:
    with suppress(OSError), Path("/dev/tty").open("rb"):
        return True
    return False


@main.command()
@_DATA_OR_SESSION
@_with_run_options
def fit(**given: Any) -> None:
    """Search without the app, for 60 s by default.

    Progress goes to standard error, and the result to standard output.
    """
    _run(given, in_app=False)


@main.command(
    help="Open the app on a bundled example, by default the first.\n\n\b\n"
    + "\n".join(f"{name:10}{about}" for name, about in EXAMPLES.items())
)
@click.argument("example", type=click.Choice(list(EXAMPLES)), default=next(iter(EXAMPLES)))
@click.option("--csv", "as_csv", is_flag=True, help="Only print its table.")
@_with_run_options
def demo(example: str, as_csv: bool, **given: Any) -> None:
    file = given["file"] = example_path(example)
    if as_csv:
        click.echo(file.read_bytes(), nl=False)
        return
    in_app = _can_show_the_app(file)
    if not in_app and given["time"] is given["iterations"] is None:
        given["time"] = _SECONDS_OF_A_PIPED_DEMO
    _run(given, in_app)


for command in (inspect, doctor, export, predict):
    main.add_command(command)


@main.command()
def sessions() -> None:
    """List saved sessions, newest first."""
    from srtui.sessions.shelf import shelved

    found = shelved()
    if not found:
        click.echo("No sessions are saved yet.", err=True)
    for session in found:
        for line in (str(session.path), *(f"  {line}" for line in session.description)):
            click.echo(printable(line))
