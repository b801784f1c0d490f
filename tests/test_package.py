import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import verify
from verify.cli import COMMANDS

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", verify.__all__)
def test_every_public_name_loads_and_is_in_the_reference(name):
    assert getattr(verify, name) is not None
    assert f"verify.{name}" in (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example(run, command):
    assert f"verify {command}" in run(command, "--help").stdout.partition("Example")[2]


def test_help_loads_none_of_the_mathematics():
    command = [sys.executable, "-X", "importtime", "-m", "verify", "--help"]
    imported = {
        line.split()[-1]
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "click" in imported
    assert not imported & {"sympy", "numpy", "mpmath", "flint", "z3", "scipy", "matplotlib"}


def test_the_manual_names_every_trusted_module():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["importlinter"]
    (allowed_modules,) = (
        each["allowed_modules"] for each in contracts["contracts"] if "allowed_modules" in each
    )
    kernel_modules = [
        ".".join(path.relative_to(ROOT / "verify").with_suffix("").parts)
        for path in ROOT.glob("verify/claims/kernel/**/[!_]*.py")
    ]
    manual = (ROOT / "docs" / "verdicts.md").read_text(encoding="utf-8")
    section = manual.partition("### The trusted modules")[2]
    names = [name.removeprefix("verify.") for name in (*allowed_modules, *kernel_modules)]
    assert kernel_modules
    assert [name for name in names if f"`{name}`" not in section] == []


def test_a_proof_loads_no_latex_models_or_statistics():
    program = "import sys, verify; assert verify.prove('G(x) <= 1'); print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    packages = ("verify.mathematics.latex", "verify.models", "verify.statistics", "verify.outputs")
    assert [name for name in result.stdout.split() if name.startswith(packages)] == []


def test_version_and_an_unknown_command(run):
    assert run("--version").stdout.startswith("verify, version ")
    result = run("intervall")
    assert (result.exit_code, result.stderr) == (
        2,
        "Error: Unknown command 'intervall': did you mean 'interval'?\n",
    )
