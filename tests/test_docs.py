"""The docs name only commands, options, pages and benchmarks that exist.

.ci/run also runs the tutorials and the Python page.
"""

import re
import shlex
from pathlib import Path

import pytest
import typer

import evolith.api
from evolith.cli.application import application

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = typer.main.get_command(application()).commands
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def check_commands(text):
    """Command lines stand in code blocks, fenced or indented. Prose may name just a command."""
    pieces = re.split(r"(?m)^ *```.*", text)
    prose = "\n".join(pieces[::2])
    code = "\n".join([*pieces[1::2], *re.findall(r"(?m)^    .*", prose)])
    for line in re.findall(r"(?m)^ *evolith (?!-)((?:.*\\\n)*.*)", code):
        name, *arguments = shlex.split(re.sub(r"\\\n| > .*", " ", line), comments=True)
        assert name in COMMANDS
        COMMANDS[name].make_context(name, arguments)
    assert set(re.findall(r"`evolith\s+([a-z][\w-]*)", prose)) <= set(COMMANDS)


@every_page
def test_its_command_lines_parse(page):
    check_commands(page.read_text())


@pytest.mark.parametrize(
    "text", ["```sh\nevolith {} d.json\n```", "Run\n\n    evolith {} d.json", "Run `evolith {}`."]
)
def test_a_misspelt_command_is_noticed(text):
    check_commands("evolith is a tool.\n\n" + text.format("explain"))
    with pytest.raises(AssertionError, match="explian"):
        check_commands(text.format("explian"))


@every_page
def test_its_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@every_page
def test_its_benchmarks_exist(page):
    for name in re.findall(r"ONLY=(\w+)", page.read_text()):
        assert (ROOT / "benchmarks" / f"{name}.py").exists()


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("README.md", [f"docs/{page.name}" for page in PAGES[1:]]),
        ("docs/commands.md", [f"`{name}" for name in COMMANDS]),
        ("docs/python.md", evolith.api.__all__),
    ],
    ids=["pages", "commands", "functions"],
)
def test_an_index_is_complete(page, names):
    assert [name for name in names if name not in (ROOT / page).read_text()] == []
