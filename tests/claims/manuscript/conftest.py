import pytest

import verify


@pytest.fixture
def check_text(tmp_path):
    """Check a manuscript that has this text, and return the report."""

    def check(text, name="paper.tex", **options):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        return verify.check(path, **options)

    return check


@pytest.fixture
def list_verdicts(check_text):
    """Return the verdicts of a manuscript's links, separated by spaces."""
    return lambda *arguments, **options: " ".join(link.verdict for link in check_text(*arguments, **options))
