"""The errata page keeps step with the checker."""

import re
from pathlib import Path

from verify.claims.library import load_paper_claims

PAGE = Path(__file__).parents[1] / "docs" / "errata.md"


def test_the_page_gives_a_command_for_every_erratum_and_for_nothing_else():
    commands = re.findall(r"\*\*Command:\*\* `verify check (.*)`", PAGE.read_text(encoding="utf-8"))
    listed = re.findall(r"--only (\S+)", " ".join(commands))
    errata = [claim.id for claim in load_paper_claims() if claim.corrected_by]
    assert errata
    assert sorted(listed) == sorted(errata)
