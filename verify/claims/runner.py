"""Check claims: plan the tasks, run them, and gather one verdict for each claim."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter
from html import escape
from itertools import chain
from pathlib import Path
from typing import cast

from verify.claims import prover, tasks
from verify.claims.kernel.outcome import Outcome, apply_citations, combine_family_outcomes
from verify.claims.language import OneOrMany
from verify.claims.library import (
    ClaimFile,
    index_by_id,
    list_manuscripts,
    load_file_claims,
    load_paper_claims,
)
from verify.claims.prover import parse_timeout
from verify.claims.records import Claim
from verify.claims.spending import build_spending_claims
from verify.claims.writing import Section, ensure_tuple
from verify.errors import InputError, format_value, make_unknown_name_error
from verify.mathematics.nodes import Binder, CdfClass, Coverage, G, Ginv, PivotDensity
from verify.mathematics.numbers import NumberLike, validate_digits
from verify.models import catalog
from verify.models.catalog import FamilyLike
from verify.models.families import Family
from verify.parallel import map_tasks
from verify.statistics.intervals.spending import SpendingLike
from verify.verdict import Verdict
lazy from verify.claims.manuscript.checker import check_manuscripts
lazy from verify.claims.manuscript.records import ManuscriptReport

FAMILIES = (
    *(f"location({name})" for name in ("normal", "laplace", "logistic", "cauchy", "gumbel", "exponential")),
    *(f"scale({name})" for name in ("exponential", "gamma(2.5)", "weibull(1.5)", "f(3, 12)")),
    "student(5)",
)
WIDE_FAMILIES = (
    *(f"location({name})" for name in ("uniform", "beta(2, 5)")),
    *(
        f"scale({name})"
        for name in ("gamma(0.5)", "gamma(40)", "weibull(0.7)", "f(1, 1)", "inverse_gaussian(1, 2)")
    ),
    *("student(1.5)", "student(60)"),
)
DEFAULT_TIMEOUT = 60  # for each proof


@dataclass(frozen=True, repr=False)
class CheckReport:
    """The result of `verify.check`. It is true if every claim got its expected verdict.

    Iterate over it for the outcomes, or index it by claim id.

    Attributes
    ----------
    outcomes : tuple of Outcome
        One for each claim, in the order of the claims.
    families : tuple of str
        The families of the run.
    digits : int
        The digits requested of numeric checks.

    Examples
    --------
    >>> report = check(only="corollary-1", families="location(normal)")
    >>> bool(report), report.failures, report.exit_status
    (True, (), 0)
    """

    outcomes: tuple[Outcome, ...]
    families: tuple[str, ...]
    digits: int

    def __repr__(self) -> str:
        return f"<Report: {len(self.outcomes)} claims, {len(self.failures)} not as expected>"

    def _repr_html_(self) -> str:
        def format_row(outcome: Outcome) -> str:
            remark = "" if outcome.as_expected else f"expected {outcome.expected}, but {outcome.reason}"
            is_erratum = outcome.claim.corrected_by and not remark
            verdict = f"{outcome.verdict} (erratum)" if is_erratum else outcome.verdict
            cells = (outcome.id, verdict, "; ".join(filter(None, (outcome.claim.title, remark))))
            return "".join(f'<td style="text-align: left">{escape(cell)}</td>' for cell in cells)

        rows = "".join(f"<tr>{format_row(outcome)}</tr>" for outcome in self)
        return f"<table><caption>{len(self.failures)} not as expected</caption>{rows}</table>"

    def __bool__(self) -> bool:
        return not self.failures

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.outcomes)

    def __getitem__(self, id: str) -> Outcome:
        by_id = {outcome.id: outcome for outcome in self.outcomes}
        if id not in by_id:
            raise make_unknown_name_error("claim", str(id), by_id)
        return by_id[id]

    @property
    def failures(self) -> tuple[Outcome, ...]:
        """The outcomes that are not as expected."""
        return tuple(outcome for outcome in self.outcomes if not outcome.as_expected)

    @property
    def errata(self) -> tuple[tuple[Outcome, Outcome | None], ...]:
        """Each printed statement with its correction, if that is in the report too."""
        by_id = {outcome.id: outcome for outcome in self.outcomes}
        return tuple((each, by_id.get(each.claim.corrected_by)) for each in self if each.claim.corrected_by)

    @property
    def exit_status(self) -> int:
        """0 without failures; 3 if each failure is undecided or only too weak; otherwise 1."""
        mismatches = [each for each in self.failures if not (each.verdict.holds and each.expected.holds)]
        if any(each.verdict is not Verdict.UNDECIDED for each in mismatches):
            return 1
        return 3 if self.failures else 0


def check(
    *files: str | Path | Section,
    families: OneOrMany[FamilyLike] | None = None,
    only: str | Iterable[str] = (),
    digits: int = 15,
    spending: SpendingLike | None = None,
    wide: bool = False,
    timeout: NumberLike | None = None,
    strict: bool = False,
    encoding: str | None = None,
    jobs: int = 1,
    executor: Executor | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> CheckReport | ManuscriptReport:
    """Check manuscripts, or the claims of claim files or sections, or by default those of the paper.

    Parameters
    ----------
    *files : str, Path or Section
        What to check. A file that ends in .tex, .md or .ipynb is a manuscript, whose displays are parsed
        and judged link by link. Any other is a claim file, and is executed as a Python program.
    families : str, Family or an iterable of them, optional
        The families for numeric checks, in place of the default eleven. For a manuscript, the family of G.
    only : str or iterable of str, optional
        The ids of the claims to report, or the labels of a manuscript, with * as a wildcard.
    digits : int, default 15
        The digits to which numbers must agree.
    spending : str or sympy.Expr, optional
        A spending function about which to add claims.
    wide : bool, default False
        Whether to add the slower claims and families.
    timeout : float, optional
        The seconds allowed for each proof: by default 60, and 10 for a manuscript.
    strict : bool, default False
        Whether a conditional link of a manuscript is a failure.
    encoding : str, optional
        The encoding of a manuscript, if it is not UTF-8.
    jobs : int, default 1
        The number of worker processes.
    executor : concurrent.futures.Executor, optional
        Runs the tasks in place of those processes.
    progress : callable, optional
        Called with the number of completed tasks and the total.

    Returns
    -------
    CheckReport or ManuscriptReport
        The outcomes by claim id, or the links in reading order. It is true if `exit_status` is 0.

    Raises
    ------
    InputError
        If a file cannot be read or executed, an id is unknown or duplicated, citations form a cycle, or an
        option is invalid.

    Examples
    --------
    >>> check(only="corollary-1", families="location(normal)")["corollary-1"].verdict
    'proved'
    """
    if manuscripts := list_manuscripts(files):
        if spending is not None or wide or len(ensure_tuple(families or ())) > 1:
            raise InputError(
                "A manuscript takes at most one family, and neither spending nor wide; omit them."
            )
        return check_manuscripts(
            manuscripts,
            family=next((catalog.family(each) for each in ensure_tuple(families or ())), None),
            only=ensure_tuple(only or ()),
            strict=strict,
            encoding=encoding or "utf-8",
            timeout=parse_timeout(prover.DEFAULT_TIMEOUT if timeout is None else timeout),
            jobs=jobs,
            executor=executor,
            progress=progress,
        )
    if strict or encoding is not None:
        raise InputError("strict and encoding apply only to a manuscript (.tex, .md or .ipynb); omit them.")
    return check_claims(
        *files,
        families=families,
        only=only,
        digits=digits,
        spending=spending,
        wide=wide,
        timeout=DEFAULT_TIMEOUT if timeout is None else timeout,
        jobs=jobs,
        executor=executor,
        progress=progress,
    )


def check_claims(
    *files: str | Path | Section,
    families: OneOrMany[FamilyLike] | None = None,
    only: str | Iterable[str] = (),
    digits: int = 15,
    spending: SpendingLike | None = None,
    wide: bool = False,
    timeout: NumberLike = DEFAULT_TIMEOUT,
    jobs: int = 1,
    executor: Executor | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> CheckReport:
    """Run `check` on claim files or sections. Raise InputError for a manuscript, which has no claims."""
    if manuscripts := list_manuscripts(files):
        raise InputError(f"{format_value(manuscripts[0])} is a manuscript, which only verify check reads.")
    digits = validate_digits(digits)
    proof_timeout = parse_timeout(timeout)
    default_families = (*FAMILIES, *WIDE_FAMILIES) if wide else FAMILIES
    names = ensure_tuple(families) if families else default_families
    run_families = tuple(dict.fromkeys(map(catalog.family, names)))
    claims, sources = _load_claims(files, spending)
    selected = _select_claims(claims, ensure_tuple(only or ()), wide)
    required = _sort_with_lemmas(selected, claims)

    planned_tasks = [
        *_plan_tasks(claim, required, sources, run_families, digits, proof_timeout, wide)
        for claim in required.values()
    ]
    proofs: dict[str, Outcome | None] = {}
    numeric_outcomes: dict[str, list[Outcome]] = defaultdict(list)
    for done, (task, outcome) in enumerate(_run_tasks(planned_tasks, jobs, executor), 1):
        if isinstance(task, tasks.ProofTask):
            proofs[task.claim.id] = outcome
        elif outcome is not None:
            numeric_outcomes[task.claim.id].append(outcome)
        if progress:
            progress(done, len(planned_tasks))

    outcomes: dict[str, Outcome] = {}
    for id, claim in required.items():
        own = combine_family_outcomes(claim, proofs.get(id), numeric_outcomes[id])
        outcomes[id] = apply_citations(own, [outcomes[citation.id] for citation in claim.cites])
    # A computed claim may yield no comparison for the requested families.
    reported = [
        claim
        for claim in selected
        if numeric_outcomes[claim.id] or not claim.computed or not families or only
    ]
    return CheckReport(tuple(outcomes[claim.id] for claim in reported), tuple(map(str, run_families)), digits)


def _load_claims(
    files: Iterable[str | Path | Section], spending: SpendingLike | None
) -> tuple[dict[str, Claim], dict[str, ClaimFile | Section]]:
    """Return the available claims by id, and the source of each that is not the paper's."""
    origins = dict.fromkeys(each if isinstance(each, Section) else ClaimFile.read(each) for each in files)
    loaded = [
        (c, each)
        for each in origins
        for c in (each.claims if isinstance(each, Section) else load_file_claims(each))
    ]
    own = [claim for claim, _ in loaded] if origins else load_paper_claims()
    extra = [] if spending is None else build_spending_claims(spending)
    return index_by_id([*own, *extra]), {claim.id: origin for claim, origin in loaded}


def _select_claims(claims: dict[str, Claim], patterns: tuple[str, ...], wide: bool) -> list[Claim]:
    for pattern in patterns:
        if not any(fnmatchcase(id, pattern) for id in claims):
            raise make_unknown_name_error("claim", pattern, claims)
    if patterns:
        return [
            claim for id, claim in claims.items() if any(fnmatchcase(id, pattern) for pattern in patterns)
        ]
    return [claim for claim in claims.values() if wide or not claim.wide]


def _sort_with_lemmas(selected: list[Claim], claims: dict[str, Claim]) -> dict[str, Claim]:
    """Return `selected` and every claim that they cite, in topological order."""

    def get_claim(id: str) -> Claim:
        known = claims if id in claims else index_by_id(load_paper_claims()) | claims
        if id not in known:
            raise make_unknown_name_error("claim", id, known)
        return known[id]

    required = {}
    pending = list(selected)
    while pending:
        claim = pending.pop()
        if claim.corrected_by:
            get_claim(claim.corrected_by)
        if claim.id not in required:
            required[claim.id] = claim
            pending += [get_claim(citation.id) for citation in claim.cites]
    try:
        order = TopologicalSorter(
            {id: [c.id for c in required[id].cites] for id in reversed(required)}
        ).static_order()
        return {id: required[id] for id in order}
    except CycleError as error:
        raise InputError(
            f"{format_value(error.args[1][0])} cites itself, through {' -> '.join(error.args[1])}."
        ) from None


def _plan_tasks(
    claim: Claim,
    claims: dict[str, Claim],
    sources: dict[str, ClaimFile | Section],
    run_families: tuple[Family, ...],
    digits: int,
    proof_timeout: float,
    wide: bool,
) -> Iterator[tasks.Task]:
    named = run_families if claim.families is None else claim.families
    names = (*named, *claim.wide_families) if wide else named
    # A Claim declares only the kernel's protocol, but `Section` stores `Family` objects or their names.
    families = list(dict.fromkeys(map(catalog.family, cast("tuple[FamilyLike, ...]", names))))
    if claim.computed:
        source = sources.get(claim.id)
        for family in families or (None,):
            if isinstance(source, Section):
                yield tasks.ComputationTask(claim, family, digits, None)
            else:
                yield tasks.ComputationTask(tasks.strip_function(claim), family, digits, source)
        return
    yield tasks.ProofTask(
        claim, {each.id: tasks.strip_function(claims[each.id]) for each in claim.cites}, proof_timeout
    )
    if (
        claim.contains_function(G, Ginv)
        and not claim.contains_function(Binder, PivotDensity, Coverage, CdfClass)
        and not claim.is_probabilistic
        and claim.expect is not Verdict.REFUTED
    ):
        yield from (
            tasks.SamplingTask(claim, family, digits)
            for family in ([cast("Family", claim.family)] if claim.family else families)
        )


def _run_tasks(
    planned_tasks: list[tasks.Task], jobs: int, executor: Executor | None
) -> Iterator[tuple[tasks.Task, Outcome | None]]:
    """Yield each task with its result. A task with an unpicklable function runs in this process."""
    local = [task for task in planned_tasks if task.claim.compute is not None]
    shared = [task for task in planned_tasks if task.claim.compute is None]
    outcomes = chain(map_tasks(tasks.run_task, shared, jobs, executor), map(tasks.run_task, local))
    return zip([*shared, *local], outcomes, strict=True)
