"""Check manuscripts: read them, plan each display, judge the displays, and locate the results."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

from verify.claims.manuscript.judgement import judge_display
from verify.claims.manuscript.planning import DisplayPlan, plan_manuscript
from verify.claims.manuscript.reading.document import read_sections
from verify.claims.manuscript.reading.sources import SourceMap
from verify.claims.manuscript.records import LinkResult, ManuscriptReport
from verify.errors import make_unknown_name_error
from verify.mathematics.expressions.latex.tokens import join_tokens
from verify.parallel import map_tasks
from verify.verdict import Verdict
lazy from verify.models.families import Family


def check_manuscripts(
    paths: Sequence[Path],
    *,
    family: Family | None = None,
    only: Sequence[str] = (),
    strict: bool = False,
    encoding: str = "utf-8",
    timeout: float = 10,
    jobs: int = 1,
    executor: Executor | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> ManuscriptReport:
    """Judge every link of the manuscripts at `paths`. `verify.check` documents the parameters."""
    source_maps = tuple(SourceMap(path, encoding) for path in paths)
    plans = [
        (sources, plan)
        for sources in source_maps
        for plan in plan_manuscript(read_sections(sources), sources, family)
    ]
    labels = [*_list_labels(plan) for _, plan in plans]
    for pattern in only:
        if not any(fnmatchcase(label, pattern) for label in labels):
            raise make_unknown_name_error("label", pattern, labels or ["none, as no display has one"])
    if only:
        plans = [(sources, plan) for sources, plan in plans if _matches_pattern(_list_labels(plan), only)]

    work = [(plan.tasks, timeout) for _, plan in plans if not plan.skip_reason]
    answers = map_tasks(judge_display, work, jobs, executor)
    links = []
    for done_count, (sources, plan) in enumerate(plans, 1):
        for result in _list_skipped_links(plan) if plan.skip_reason else next(answers):
            label = plan.get_label(result.position)
            if not only or _matches_pattern([label, plan.theorem_label], only):
                location = sources.get_location(result.position)
                links.append(replace(result, location=location, label=label, display_position=plan.position))
        if progress:
            progress(done_count, len(plans))
    return ManuscriptReport(tuple(links), source_maps, strict)


def _list_labels(plan: DisplayPlan) -> list[str]:
    return [*(label for _, label in plan.labels), *filter(None, [plan.theorem_label])]


def _matches_pattern(labels: Sequence[str | None], patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(label, pattern) for label in labels if label for pattern in patterns)


def _list_skipped_links(plan: DisplayPlan) -> Iterator[LinkResult]:
    reason = plan.skip_reason or ""
    if not plan.chains:
        yield LinkResult("", Verdict.SKIPPED, reason, position=plan.position)
    for chain in plan.chains:
        for (left, right), relation in zip(pairwise(chain.sides), chain.relations, strict=True):
            text = join_tokens([*left.tokens, relation.text, *right.tokens])
            yield LinkResult(text, Verdict.SKIPPED, reason, position=relation.position)
