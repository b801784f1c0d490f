"""Run z3 on an SMT-LIB script, always with a timeout.

A z3 context is not thread-safe, and the garbage collector runs on any thread. So no z3 object is left to
it while its context is in use: an SmtSolver owns its models, and no frame that holds a z3 object raises.
"""

import time
from concurrent.futures import Future, wait
from threading import Event, Thread

import sympy
import z3
from flint import fmpz

from verify.errors import UndecidedError

_INITIAL_TIME_SLICE = 0.1  # seconds; the tactics run round-robin, and the slice triples each round
_POLL_INTERVAL = 0.1  # seconds between checks for a signal
_INTERRUPT_TIMEOUT = 1  # seconds to wait for z3 to stop after a signal
_Z3_TACTICS = (
    ("simplify", "propagate-values", "purify-arith", "elim-term-ite", "solve-eqs", "tseitin-cnf", "nlsat"),
    ("simplify", "smt"),
    ("simplify", "qfnra-nlsat"),
)


class SmtModel:
    """Values that satisfy a script. They are untrusted until the kernel evaluates the claim at them."""

    def __init__(self, solver: SmtSolver, index: int, script: str) -> None:
        self._solver = solver
        self._index = index
        self._script = script

    def get_values(self, terms: list[str]) -> list[sympy.Expr]:
        """Return the values of `terms`, which are SMT-LIB terms of the script."""
        values = self._evaluate_terms(terms)
        if any(value is None for value in values):
            raise UndecidedError("the solver's model has a value that is not algebraic")
        return values

    def _evaluate_terms(self, terms: list[str]) -> list[sympy.Expr | None]:
        model = self._solver.models[self._index]
        queries = "".join(f"(assert (<= {term} 0.0))" for term in terms)
        parsed = list(z3.parse_smt2_string(self._script + queries, ctx=model.ctx))
        query_assertions = parsed[len(parsed) - len(terms) :]
        return [
            _convert_algebraic(model.eval(each.arg(0), model_completion=True)) for each in query_assertions
        ]


def _convert_algebraic(number: z3.ExprRef) -> sympy.Expr | None:
    if z3.is_rational_value(number):
        return _convert_rational(number)
    if not z3.is_algebraic_value(number):
        return None
    polynomial = sympy.Poly([_convert_rational(each) for each in reversed(number.poly())], sympy.Symbol("x"))
    return sympy.rootof(polynomial, number.index() - 1)


def _convert_rational(number: z3.RatNumRef) -> sympy.Rational:
    return sympy.Rational(*(int(fmpz(part)) for part in number.as_string().split("/")))


class SmtSolver:
    """A context of its own makes the answers independent of other threads and of earlier claims."""

    def __init__(self) -> None:
        self.context = z3.Context()
        self.models: list[z3.ModelRef] = []
        self._interrupted = Event()

    def find_model(self, script: str, timeout: float, deadline: float) -> SmtModel | None:
        """Return a model of `script`, or None if it is unsatisfiable. Raise UndecidedError on a timeout.

        `timeout` is CPU time in seconds, so that a busy machine finds the same proofs before the deadline.
        """
        future: Future[z3.CheckSatResult] = Future()

        def run_check() -> None:
            try:
                future.set_result(self._check_script(script, timeout, deadline))
            except Exception as error:
                future.set_exception(error)

        # Python handles no signal during a native call, so z3 runs on another thread.
        try:
            Thread(target=run_check, name="z3", daemon=True).start()
            while not future.done():
                wait([future], _POLL_INTERVAL)
        except BaseException:
            self._interrupt_check(future)
            raise
        if future.result() == z3.unknown:
            raise UndecidedError("the solver ran out of time")
        return None if future.result() == z3.unsat else SmtModel(self, len(self.models) - 1, script)

    def _interrupt_check(self, future: Future[z3.CheckSatResult]) -> None:
        self._interrupted.set()
        deadline = time.monotonic() + _INTERRUPT_TIMEOUT
        while not future.done() and time.monotonic() < deadline:
            self.context.interrupt()  # repeated, because z3 drops one that arrives between two checks
            wait([future], _POLL_INTERVAL)

    def _check_script(self, script: str, timeout: float, deadline: float) -> z3.CheckSatResult:
        """Return z3's answer. If it is sat, append the model to `models`."""
        assertions = z3.parse_smt2_string(script, ctx=self.context)
        time_slice = _INITIAL_TIME_SLICE
        cpu_deadline = time.thread_time() + timeout
        while True:
            for tactic in _Z3_TACTICS:
                remaining = min(deadline - time.monotonic(), cpu_deadline - time.thread_time())
                if remaining <= 0 or self._interrupted.is_set():
                    return z3.unknown
                solver = z3.Then(*tactic, ctx=self.context).solver()
                solver.set(timeout=max(1, int(1000 * min(time_slice, remaining))), ctrl_c=False)
                solver.add(assertions)
                result = solver.check()
                if result == z3.sat:
                    self.models.append(solver.model())
                if result != z3.unknown:
                    return result
            time_slice *= 3
