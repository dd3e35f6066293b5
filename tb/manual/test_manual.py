"""The manual: its examples print what it shows, and its links lead somewhere."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block marked "console slow" runs only in the long tier, with the rest of its page.
# tb/torch runs those marked "pycon torch".
EXAMPLE = re.compile(r"^```(console|console slow|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A command goes on after a backslash.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def check_console(block):
    steps = COMMAND.findall(block)
    assert steps, block
    for command, shown in steps:
        printed = subprocess.run(
            ["bash", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        ).stdout
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), f"{command}\n{printed}"


def check_python(block, names):
    example = doctest.DocTestParser().get_doctest(block, names, "example", None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=FLAGS).run(example, clear_globs=False)
    assert tried and not failed
    names.update(example.globs)


@pytest.fixture
def check_page(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(run.path).parent), prepend=os.pathsep)
    monkeypatch.setenv("MMALAB_PYTHON", sys.executable)
    for folder in ("examples", "studies", "vectors"):
        (tmp_path / folder).symlink_to(ROOT / folder)

    def check(page, with_slow=False):
        names = {}
        for kind, block in EXAMPLE.findall(page.read_text()):
            if kind == "pycon":
                check_python(block, names)
            elif kind == "console" or with_slow:
                check_console(block)

    return check


@each([page for page in PAGES if EXAMPLE.search(page.read_text())])
def test_examples_print_what_the_page_shows(page, check_page):
    check_page(page)


@pytest.mark.long
@each([page for page in PAGES if "```console slow" in page.read_text()])
def test_slow_examples_do_too(page, check_page, tool, prefix, monkeypatch):
    for program in ("yosys", "sta", "verilator", "z3"):
        tool(program)
    monkeypatch.setenv("CMAKE_PREFIX_PATH", str(prefix))
    check_page(page, with_slow=True)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each(PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_pages_that_the_source_names_exist():
    named = {
        name
        for folder in ("kernels", "python", "sc", "scripts", "src", "tb", "vectors")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and path.suffix != ".pyc"
        for name in re.findall(r"\bdocs/([\w-]+\.md)", path.read_text(errors="replace"))
    }
    assert named and named <= {page.name for page in PAGES}


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []
