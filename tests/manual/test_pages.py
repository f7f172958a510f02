import re
from itertools import pairwise

import click
import pytest

from scripts import keys
from srtui import SymbolicRegressor
from srtui.cli import main
from srtui.configuration import Configuration, configuration_path, read_configuration
from srtui.examples import EXAMPLES
from srtui.sessions.exports.formats import FORMATS
from srtui.tui.app import SrtuiApp
from srtui.tui.candidates import Candidates
from srtui.tui.help import key_in_words
from tests.manual.pages import CHECKOUT, PAGES, blocks, name_of, spans, tokens

DOCS = CHECKOUT / "docs"


def links(page):
    targets = (span.attrs.get("href") or span.attrs.get("src") for span in spans(page))
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    titles = (t.content for before, t in pairwise(tokens(page)) if before.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def code_in(page):
    return [span.content for span in spans(page) if span.type == "code_inline"]


def options_of(command):
    yield from (option for option in command.params if isinstance(option, click.Option))
    for subcommand in getattr(command, "commands", {}).values():
        yield from options_of(subcommand)


def flags_in(page):
    return set(re.findall(r"--[a-z][a-z-]*", " ".join([*code_in(page), *blocks(page, "sh")])))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_files_that_a_page_names_exist(page):
    folders = "benchmarks|docs|engine|examples|models|scripts|sessions|src|tests|tui"
    paths = [code for code in code_in(page) if re.fullmatch(rf"({folders})/[\w./-]*", code)]
    assert [path for path in paths if not (CHECKOUT / path).exists()] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in DOCS.glob("*.md")} <= set(links(CHECKOUT / "README.md"))


def test_every_command_and_option_is_on_the_command_lines_page_or_one_that_it_links():
    page = DOCS / "command-line.md"
    linked = {DOCS / link.partition("#")[0] for link in links(page) if not link.startswith("#")}
    documented = set().union(*map(flags_in, {page, *linked}))
    spellings = [{*option.opts, *option.secondary_opts} for option in options_of(main)]
    assert sorted(min(flags) for flags in spellings if not flags & documented) == []
    shown = set(re.findall(r"^srtui (\w+)", blocks(page, "sh")[0], re.MULTILINE))
    assert {name for name, command in main.commands.items() if not command.hidden} <= shown


@pytest.mark.parametrize("name", ["command-line", "data", "exports", "tutorial", "workbench"])
def test_the_options_that_a_page_names_exist(name):
    real = {flag for option in options_of(main) for flag in (*option.opts, *option.secondary_opts)}
    assert flags_in(DOCS / f"{name}.md") - real <= {"--help"}


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("python.md", SymbolicRegressor().get_params()),
        ("exports.md", FORMATS),
        ("command-line.md", EXAMPLES),
    ],
)
def test_a_page_lists_all_of_its_subject(page, names):
    assert set(names) - set(code_in(DOCS / page)) == set()


def test_the_configuration_shown_is_valid_and_leaves_out_no_key():
    shown = blocks(DOCS / "models.md", "toml")[0]
    configuration_path().parent.mkdir(parents=True)
    configuration_path().write_text(shown)
    given = read_configuration().model_fields_set
    others = {f"--{f.alias}" for name, f in Configuration.model_fields.items() if name not in given}
    assert others <= flags_in(DOCS / "models.md")


def test_the_page_of_keys_is_what_its_script_makes():
    assert keys.PAGE.read_text("utf-8") == keys.page(), "run python -m scripts.keys"


def test_every_bound_key_is_on_its_page():
    bindings = (*SrtuiApp.BINDINGS, *Candidates.BINDINGS)
    signs = {"up": "↑", "down": "↓", "colon": ":", "question_mark": "?"}
    bound = {signs.get(key) or key_in_words(key) for b in bindings for key in b.key.split(",")}
    assert bound - set(code_in(keys.PAGE)) == set()
