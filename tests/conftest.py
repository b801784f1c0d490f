import json
import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

from verify.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def run():
    """Run the command line in this process. A traceback fails the test."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def run_json(run):
    return lambda *arguments: json.loads(run(*arguments, "--json").stdout)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Turn skips into failures if VERIFY_NO_SKIPS is set, where all external programs are installed."""
    report = yield
    if report.skipped and os.environ.get("VERIFY_NO_SKIPS"):
        report.outcome = "failed"
    return report
