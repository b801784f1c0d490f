"""Imported by the fork server of `verify check`, so that its workers start with the paper's claims loaded."""

from verify.claims import tasks

tasks.load_paper_claims()
