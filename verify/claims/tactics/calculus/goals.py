"""A goal of the search, and the interface that the generators of proof attempts share."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from verify.claims.kernel.calculus.integrals import CalculusSearch
from verify.claims.kernel.calculus.regions import Region, Signs
from verify.claims.kernel.calculus.terms import Atom, Term
from verify.claims.kernel.calculus.theorems import SignTheorem
from verify.claims.kernel.solver import SmtSolver
from verify.claims.tactics.calculus.sampling import RegionSampler

type Attempt = Callable[[], SignTheorem | None]  # applies a rule, and may raise RuleError
type Attempts = Iterator[Attempt]


class Goal(NamedTuple):
    """To show that `term` has one of `signs` on `region`."""

    region: Region
    term: Term
    signs: Signs

    @property
    def orientation(self) -> int:
        """1 or -1 for an inequality in that direction, otherwise 0."""
        return sum(self.signs)

    @property
    def variables(self) -> frozenset[Atom]:
        return self.region.variables | self.term.variables


class SearchState(CalculusSearch, Protocol):
    """What a generator of attempts may use of the search."""

    sampler: RegionSampler
    solver: SmtSolver
    suspects: list[dict[Atom, Term]]  # values of some variables at which a subgoal failed

    def scale_timeout(self, timeout: float) -> float:
        """Return the solver's `timeout` of the first round, scaled up for the current one."""

    def charge_attempt(self, cost: float, attempt: Attempt) -> Attempt:
        """Return `attempt`, such that it runs only if the budget covers `cost`, and with what is left."""
