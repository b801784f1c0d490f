"""Match wrong outputs against known mistakes."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from verify.errors import InputError, UndecidedError
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision
from verify.testing.float_formats import FLOAT32, FLOAT64
from verify.testing.outcomes import CaseResult
from verify.testing.tolerance import compute_distance, round_to_double

MISTAKES = {
    "min-for-max": "min for max in the upper end, as printed in Definition 2; take the larger quantile",
    "reflected-cdf": "G(t) for 1 - G(-t), as printed in Definition 2; they agree only for a symmetric G",
    "no-truncation": "no truncation at the bound; the posterior must be cut there and scaled back to mass 1",
    "posterior-equal-tails": "alpha / 2 in each posterior tail, which is another set than the one asked for",
    "credibility-as-alpha": "credibility passed as alpha; a 95% set has alpha = 0.05",
    "other-tail": "the other tail: the upper for the lower, or the lower for the upper",
    "cancellation": "cancellation in 1 - G; take each small probability from its own tail (sf and isf)",
    "underflow": "a probability underflows; work with its logarithm",
    "single-precision": "the results are float32 numbers, which have 7 digits and underflow below 1e-38; "
    "compute in doubles, or set dtype to float32",
}
_SMALL_PROBABILITY = 1e-3  # above this, subtraction from 1 loses too few digits to matter
_EVALUATION_ERRORS = (InputError, UndecidedError, InsufficientPrecisionError, OverflowError)


def has_float32_outputs(outcomes: Sequence[CaseResult]) -> bool:
    """Return whether the outputs are float32 numbers, although doubles were expected."""
    if not outcomes or outcomes[0].float_format != FLOAT64:
        return False
    values = (value for outcome in outcomes for value in outcome.actual if math.isfinite(value))
    has_long_significand = False
    for value in values:
        if FLOAT32.round_value(value) != value:
            return False
        # Cancellation in doubles also leaves short significands, but only below 2^-29.
        is_long = abs(value) > 2**-29 or abs(value) < FLOAT64.unit_roundoff
        has_long_significand |= is_long and math.frexp(value)[0] * 2**16 % 1 > 0
    return has_long_significand


def count_mistakes(failures: Sequence[CaseResult], is_float32: bool) -> dict[str, int]:
    """Count the failures that each mistake explains. An ambiguous failure counts for the most frequent."""
    totals: Counter[str] = Counter()
    unexplained = [
        _find_explanations(failure, is_float32) for failure in failures if not failure.error_message
    ]
    while counts := Counter(*explanations for explanations in unexplained):
        ((best, count),) = counts.most_common(1)
        totals.update(dict.fromkeys(best.split(), count))
        unexplained = [explanations for explanations in unexplained if best not in explanations]
    return dict(totals)


def _find_explanations(outcome: CaseResult, is_float32: bool) -> tuple[str, ...]:
    """Return the matching mistakes. An element with several space-separated names is a combination."""
    matching: list[str] = []
    with arb_precision(256):
        for names, compute_output in outcome.problem.generate_mistakes(outcome.inputs):
            with suppress(*_EVALUATION_ERRORS):
                if names not in matching and _matches_mistake(
                    outcome, [float(value) for value in compute_output()]
                ):
                    matching.append(names)
        if is_float32 and not matching:
            return ("single-precision",)
        with suppress(*_EVALUATION_ERRORS):
            return tuple(matching) or _diagnose_probability_loss(outcome)
    return ()


def _matches_mistake(outcome: CaseResult, mistaken: list[float]) -> bool:
    """Return whether the output is close to `mistaken`, and 1000 times closer to it than to the reference."""
    if len(mistaken) != len(outcome.actual) or not all(map(math.isfinite, mistaken)):
        return False
    mistake_distance = max(map(compute_distance, outcome.actual, mistaken, strict=True))
    error = max(map(compute_distance, outcome.actual, outcome.expected, strict=True))
    max_distance = max(1e-5, outcome.float_format.relative_tolerance) * max(map(abs, mistaken))
    return mistake_distance <= max_distance and mistake_distance < 1e-3 * error


def _diagnose_probability_loss(outcome: CaseResult) -> tuple[str, ...]:
    """Detect underflow, or cancellation: an error in a small probability of 0.001 to 4 ulps of 1."""
    problem = outcome.problem
    inputs = outcome.inputs
    ulp = outcome.float_format.unit_roundoff
    errors = outcome.relative_errors
    worst_index = errors.index(max(errors))
    actual = outcome.actual[worst_index]
    expected = round_to_double(outcome.expected[worst_index])
    if (masses := problem.compute_tail_masses(inputs, expected)) is None or not math.isfinite(expected):
        return ()
    mass = min(masses)
    if mass < 5 * outcome.float_format.min_normal:
        return () if math.isfinite(actual) or not expected else ("underflow",)
    if math.isnan(actual):
        return ()
    side = masses.index(mass)
    # An infinite end has no mass beyond it.
    actual_masses = (
        problem.compute_tail_masses(inputs, actual) if math.isfinite(actual) else (actual > 0, actual < 0)
    )
    if actual_masses is None:
        return ()
    if not actual_masses[side]:
        return ("cancellation",) if mass < 4 * ulp else ()
    # The cancellation may be in the tail mass of the endpoint, or in the mass of the truncated support.
    change = abs(actual_masses[side] / mass - 1)
    sizes = (mass, problem.compute_retained_mass(inputs))
    is_cancellation = any(
        size < _SMALL_PROBABILITY and ulp / 1000 < change * size < 4 * ulp for size in sizes
    )
    return ("cancellation",) if is_cancellation else ()
