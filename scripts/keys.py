"""`python -m scripts.keys` writes docs/keys.md from the app's actions."""

from pathlib import Path

from srtui.tui.actions import ACTIONS, SUBJECTS
from srtui.tui.help import key_in_words

PAGE = Path(__file__).parents[1] / "docs" / "keys.md"
_OPENING = """\
# Keys

<!-- Made by `python -m scripts.keys`. -->

`?` shows these in [the app](app.md). Case matters. In a dialog, `enter` confirms and `escape`
leaves.

## Move

| Key | Action |
|---|---|
| `↑` `↓` `j` `k` | Move. The cursor follows the answer (★) until you move it. |
| `pageup` `pagedown` | Move by a page. |
| `G` `end` | Go to the last candidate. |
| `g` `home` | Go to the answer, and follow it again. |
| `:` | Find any action by name. |
| `?` | Show the keys, and the problems so far. |
| `q` `ctrl+c` | Save, print the answer and the command that resumes, and quit. |
"""


def _table(title: str, first: str, rows: list[tuple[str, str]]) -> str:
    body = "".join(f"| {name} | {meaning} |\n" for name, meaning in rows)
    return f"\n## {title}\n\n| {first} | Action |\n|---|---|\n{body}"


def page() -> str:
    tables = [
        _table(title, "Key", [(f"`{key_in_words(a.key)}`", a.meaning) for a in actions if a.key])
        for title, actions in SUBJECTS.items()
    ]
    keyless = [(action.title, action.meaning) for action in ACTIONS if not action.key]
    return "".join([_OPENING, *tables, _table("Only by name", "After `:`", keyless)])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
