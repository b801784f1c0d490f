"""Measure the suites: python tests/benchmarks/planted_faults.py [SEED]

Each fault changes a correct implementation by one part in a million, within one region of its inputs. The
correct implementations are closed forms in mpmath, which share no code with the references.
"""

import math
import random
import sys
from collections import Counter
from functools import cache, partial

import mpmath

from verify import testing
from verify.testing.assertions import run_cases

FAULT_COUNT = 200
FAULT_SIZE = 1e-6
TARGET_FRACTION = 0.95
KINDS = ("pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf")
QUANTILES = ("ppf", "isf")

# Each law is that of Y^(1 / shape). These are Y's log-density, its log-sf, and the inverse of its log-sf.
LAWS = {
    "weibull(shape)": (lambda y: -y, lambda y: -y, lambda logsf: -logsf),
    "loglogistic(shape)": (
        lambda y: -2 * mpmath.log1p(y),
        lambda y: -mpmath.log1p(y),
        lambda logsf: mpmath.expm1(-logsf),
    ),
}


def exponentiate(function, value):
    """Apply mpmath's `exp` or `expm1`, which are slow far beyond the underflow of a double."""
    return function(max(value, -(10**5)))


@cache
@mpmath.workdps(60)
def compute_correct(family, kind, argument, shape):
    log_density, log_survival, invert = LAWS[family]
    if math.isnan(argument):
        return math.nan
    x, shape = mpmath.mpf(argument), mpmath.mpf(shape)
    if kind in QUANTILES:
        return float(invert(mpmath.log1p(-x) if kind == "ppf" else mpmath.log(x)) ** (1 / shape))
    if kind.endswith("pdf"):
        if x < 0 or x == math.inf:
            logarithm = -mpmath.inf
        else:
            power = (shape - 1) * mpmath.log(x) if shape != 1 else 0
            logarithm = mpmath.log(shape) + power + log_density(x**shape)
        return float(logarithm if kind == "logpdf" else exponentiate(mpmath.exp, logarithm))
    logsf = log_survival(max(x, 0) ** shape) if x < math.inf else -mpmath.inf
    sf = exponentiate(mpmath.exp, logsf)
    cdf = -exponentiate(mpmath.expm1, logsf)
    logcdf = mpmath.log1p(-sf) if sf < 0.5 else mpmath.log(cdf)
    return float({"cdf": cdf, "sf": sf, "logcdf": logcdf, "logsf": logsf}[kind])


def compute_tail_probability(family, kind, is_upper, argument, shape):
    if kind in QUANTILES:
        return 1 - argument if is_upper == (kind == "ppf") else argument
    return compute_correct(family, "sf" if is_upper else "cdf", argument, shape)


def compute_median_distance(family, kind, argument, shape):
    return abs(argument - (0.5 if kind in QUANTILES else compute_correct(family, "ppf", 0.5, shape)))


def draw_fault(generator, family, kind):
    """Return the type of a fault, its description, and the predicate of its region."""
    fault_type = generator.choice(["special value", "shape", "tail", "centre", "far tail"])
    if fault_type == "special value":
        arguments = (0, 0.5, 1) if kind in QUANTILES else (0, 1, math.inf)
        options = [(0, value) for value in arguments] + [(1, value) for value in (0.5, 1, 1.5, 2, 3, 4)]
        index, value = generator.choice(options)
        return fault_type, f"input {index} = {value}", lambda *inputs: inputs[index] == value
    is_upper = generator.random() < 0.5
    if fault_type == "far tail" and kind in QUANTILES:
        is_upper = kind == "isf"  # doubles cannot express the other one
    tail = partial(compute_tail_probability, family, kind, is_upper)
    measure, min_exponent, max_exponent, width = {
        "shape": (lambda _, shape: shape, -2, 6, 1),
        "tail": (tail, -16, 0, 1),
        "centre": (partial(compute_median_distance, family, kind), -16, 0, 1),
        "far tail": (tail, -300, -16, 20),
    }[fault_type]
    start = generator.uniform(min_exponent, max_exponent - width)
    description = f"from 1e{start:.1f}, is_upper = {is_upper}"
    return fault_type, description, lambda *inputs: 10**start <= measure(*inputs) < 10 ** (start + width)


def compute_faulty(family, kind, *inputs):
    value = compute_correct(family, kind, *inputs)
    return value * (1 + FAULT_SIZE) if value and math.isfinite(value) else FAULT_SIZE


def run_experiment(seed, families=tuple(LAWS), kinds=KINDS, suite="all"):
    """Return the failures of the correct implementations, and the faults that `suite` missed."""
    generator = random.Random(seed)
    problems = Counter((generator.choice(families), generator.choice(kinds)) for _ in range(FAULT_COUNT))
    false_failures = []
    missed = []
    for (family, kind), count in problems.items():
        cases = testing.cases(family, kind=kind, suite=suite)
        false_failures += run_cases(partial(compute_correct, family, kind), cases).failures
        for _ in range(count):
            fault_type, description, is_affected = draw_fault(generator, family, kind)
            # Outside its region a fault changes nothing, so those cases are not run again.
            affected = (case for case in cases if is_affected(*case.inputs))
            if all(run_cases(partial(compute_faulty, family, kind), [case]) for case in affected):
                missed.append(f"{family} {kind}: {fault_type} {description}")
    return false_failures, missed


def main():
    false_failures, missed = run_experiment(int(sys.argv[1]) if sys.argv[1:] else 0)
    print(f"Caught {FAULT_COUNT - len(missed)} of {FAULT_COUNT} faults.")
    print(f"Cases that a correct implementation failed: {len(false_failures)}.")
    for line in (*missed, *false_failures):
        print(line)
    sys.exit(bool(false_failures) or len(missed) > (1 - TARGET_FRACTION) * FAULT_COUNT)


if __name__ == "__main__":
    main()
