"""The units of work in a check: one proof, or one claim's numeric check for one family."""

from dataclasses import replace
from typing import NamedTuple

from verify.claims.kernel.outcome import Outcome
from verify.claims.library import ClaimFile, format_error_location, load_file_claims, load_paper_claims
from verify.claims.numeric_checks import comparisons
from verify.claims.numeric_checks.sample_points import generate_sample_points
from verify.claims.numeric_checks.sampling import Sampler
from verify.claims.records import Claim
from verify.claims.tactics.strategy import prove_claim
from verify.errors import InputError, UndecidedError, format_value
from verify.verdict import Verdict
lazy from verify.models.families import Family


class ProofTask(NamedTuple):
    """Search for a proof or a counterexample."""

    claim: Claim
    lemmas: dict[str, Claim]
    timeout: float

    def run(self) -> Outcome:
        return prove_claim(self.claim, self.lemmas, self.timeout)


class SamplingTask(NamedTuple):
    """Evaluate a statement at the sample points of one family."""

    claim: Claim
    family: Family
    digits: int

    def run(self) -> Outcome | None:
        try:
            sampler = Sampler(self.claim, self.family, self.digits)
            return sampler.check_points(
                generate_sample_points(self.family, self.claim.variables, sampler.satisfies_hypotheses)
            )
        except UndecidedError as error:
            return Outcome(self.claim, Verdict.UNDECIDED, str(error), family=str(self.family))


class ComputationTask(NamedTuple):
    """Run a computed claim. A worker reloads its function from `source`, or if that is None, the paper."""

    claim: Claim
    family: Family | None
    digits: int
    source: ClaimFile | None

    def run(self) -> Outcome | None:
        claim = self.claim
        if claim.compute is None:
            claims = load_file_claims(self.source) if self.source else load_paper_claims()
            claim = next(each for each in claims if each.id == claim.id)
        try:
            return comparisons.check_comparisons(claim, self.family, self.digits)
        except InputError as error:
            raise InputError(
                f"In {format_value(claim.id)}{format_error_location(error, _get_source_filename(claim))}"
            ) from None
        except UndecidedError as error:
            reason = str(error)
        except Exception as error:  # an error in one claim must not hide the other verdicts
            reason = f"its function failed{format_error_location(error, _get_source_filename(claim))}"
        return Outcome(
            claim, Verdict.UNDECIDED, reason, family=None if self.family is None else str(self.family)
        )


type Task = ProofTask | SamplingTask | ComputationTask


def run_task(task: Task) -> Outcome | None:
    return task.run()


def strip_function(claim: Claim) -> Claim:
    """Return `claim` without its function, so that it can be pickled."""
    return replace(claim, compute=None) if claim.computed else claim


def _get_source_filename(claim: Claim) -> str:
    return getattr(getattr(claim.compute, "__code__", None), "co_filename", "")
