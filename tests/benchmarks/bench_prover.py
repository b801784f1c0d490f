"""The prover against SymPy's own."""

import signal
import time

import sympy

import verify

TIMEOUT = 2  # seconds that SymPy gets for each inequality
C = "alpha/(1+alpha)"
EQUAL_TAILS = "(alpha/2 + p/(2*(1-p)))"
BAND_LOWER = "((1-alpha)*p + alpha**2/(1+alpha))/(1-p)"
BAND_UPPER = f"{C}/(1-p)"
PAST_Y0 = ["alpha > 0", "alpha < 1", "p >= 0", f"p < {C}"]
# The paper's inequalities, with p for G(-t), and whether each holds.
INEQUALITIES = [
    (f"{BAND_LOWER} > 0", PAST_Y0, True),
    (f"{BAND_LOWER} < {EQUAL_TAILS}", PAST_Y0, True),
    (f"{EQUAL_TAILS} < {BAND_UPPER}", PAST_Y0, True),
    (f"{BAND_UPPER} < alpha", PAST_Y0, True),
    (f"{EQUAL_TAILS} < alpha", PAST_Y0, True),
    (f"alpha/2 + (1-alpha)*p/2 <= {C}", PAST_Y0, True),
    ("alpha*(1-alpha)/(2*(1+alpha)) - (1-alpha)*p/2 >= 0", PAST_Y0, True),
    ("1 - alpha*(1-p) >= 1/(1+alpha)", ["alpha > 0", "alpha < 1", f"p >= {C}", "p < 1"], True),
    ("1/(1+alpha) > (1-alpha)/(1+alpha)", ["alpha > 0", "alpha < 1"], True),
    ("(1-alpha)/(1+alpha) < 1 - 3*alpha/2", ["alpha > 0", "alpha < 1/3"], True),
    ("(1-alpha)/(1+alpha) < 1 - 3*alpha/2", ["alpha > 0", "alpha < 1"], False),
    (f"{BAND_LOWER} <= {BAND_UPPER}", ["alpha > 0", "alpha < 1", "p >= 0", "p < 1"], False),
]


def raise_timeout(*_):
    raise TimeoutError


def time_sympy(method):
    signal.signal(signal.SIGALRM, raise_timeout)
    decided_count = 0
    start_time = time.perf_counter()
    for statement, given, holds in INEQUALITIES:
        goal, *hypotheses = (verify.parse(text).doit() for text in (statement, *given))
        signal.alarm(TIMEOUT)
        try:
            answer = method(goal, sympy.And(*hypotheses))
        except TimeoutError, TypeError:  # simplify compares with NaN at a pole
            answer = None
        finally:
            signal.alarm(0)
        if answer in (True, False):
            assert bool(answer) == holds
            decided_count += 1
    return decided_count, time.perf_counter() - start_time


def run_benchmarks():
    verify.prove("x**2 + x > -1")  # neither side is timed on its imports
    start_time = time.perf_counter()
    for statement, given, holds in INEQUALITIES:
        assert verify.prove(statement, given).verdict == ("proved" if holds else "refuted")
    our_time = time.perf_counter() - start_time
    total = len(INEQUALITIES)
    peers = {"ask": sympy.ask, "simplify": lambda goal, given: sympy.simplify(sympy.Implies(given, goal))}
    for name, method in peers.items():
        decided_count, peer_time = time_sympy(method)
        yield (
            f"deciding all {total} of the paper's inequalities",
            f"SymPy's `{name}`, which decides {decided_count}, given {TIMEOUT} s each",
            our_time,
            peer_time,
            None,
        )
