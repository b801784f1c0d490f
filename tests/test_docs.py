"""Every example in the README and the manual is run, each page in its own directory.

A `pycon` block is a doctest. In a `console` block each `$` line is run by a shell, and `...` in the
output is a wildcard. A block with `title="name"` is first saved under that name.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(block):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, expected = re.fullmatch(r"((?:[^\n]*\\\n)*[^\n]*)\n(.*)", example, re.DOTALL).groups()
        if (program := command.split()[0]) in ("Rscript", "pdflatex") and not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        output = subprocess.run(
            command, shell=True, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ).stdout
        assert doctest.OutputChecker().check_output(expected, output, FLAGS), f"$ {command}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    namespace = {"__name__": "__main__"}
    for language, title, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(block, encoding="utf-8")
        elif language == "console":
            run_console(block)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, namespace, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            namespace = test.globs
        else:
            assert language != "python", "write Python as a pycon block or with a title, so that it is run"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_table_of_minima_is_what_its_command_gives(run):
    """An enclosure's last digits depend on the libraries' versions, so enclosures need only overlap."""
    (_, _, command), (_, _, table) = BLOCK.findall((ROOT / "docs" / "minimum-coverage.md").read_text())
    actual = run(*shlex.split(command.replace("\\\n", " "))[1:]).stdout
    rows = [re.findall(r"^(.*)\[(.*), (.*)\]", text, re.MULTILINE) for text in (table, actual)]
    assert len(rows[0]) > 50
    for (setting, low, high), (actual_setting, actual_low, actual_high) in zip(*rows, strict=True):
        assert setting == actual_setting
        assert float(low) <= float(actual_high) and float(actual_low) <= float(high)
