"""The docs name only commands, options, pages and benchmarks that exist.

.ci/run also runs the tutorials and the Python page.
"""

import re
import shlex
from pathlib import Path

import pytest
import typer

import evolith.api
from evolith.cli.application import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = typer.main.get_command(app).commands
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_its_command_lines_parse(page):
    for line in re.findall(r"(?m)^ *evolith ((?:.*\\\n)*.*)", page.read_text()):
        name, *arguments = shlex.split(re.sub(r"\\\n| > .*", " ", line), comments=True)
        if name in COMMANDS:  # or it is a sentence
            COMMANDS[name].make_context(name, arguments)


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
