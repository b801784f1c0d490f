"""Normal models on large data: in doubles against NumPy and statsmodels, and certified to 30 digits."""

from decimal import Decimal
from time import process_time

import numpy as np
import statsmodels.api as sm
from scipy import stats

from verify import data

ALPHA = 0.05
COEFFICIENTS = np.array([1, -1] + [0] * 18)


def compute_student_interval(estimate, standard_error, df):
    t = estimate / standard_error
    log_mass = stats.t.logsf(-t, df)
    level = min(ALPHA * np.exp(log_mass), (1 - (1 - ALPHA) * np.exp(log_mass)) / 2)
    radius = stats.t.isf(level, df) * standard_error
    return max(estimate - radius, 0), estimate + radius


def compute_mean_by_hand(sample):
    return compute_student_interval(sample.mean(), sample.std(ddof=1) / sample.size**0.5, sample.size - 1)


def fit_statsmodels(design, response):
    fit = sm.OLS(response, design).fit()
    fit.conf_int(ALPHA)
    return fit


def read_decimals(*arrays):
    return [list(map(Decimal, map(repr, array.ravel().tolist()))) for array in arrays]


def time_functions(draw, count, *functions):
    """Return each function's results and median CPU time, over `count` fresh inputs."""
    results = [[] for _ in functions]
    times = [[] for _ in functions]
    for _ in range(count):
        arguments = draw()
        for function, outputs, durations in zip(functions, results, times, strict=True):
            start = process_time()
            outputs.append(function(*arguments))
            durations.append(process_time() - start)
    return results, np.median(times, axis=1)


def run_benchmarks():
    generator = np.random.default_rng()

    def draw_sample():
        return (generator.normal(generator.uniform(-0.003, 0.01), size=1_000_000),)

    def draw_regression():
        design = generator.normal(size=(20_000, 20))
        return design, design @ generator.normal(size=20) + generator.normal(size=20_000)

    def compute_mean(sample, digits=None):
        return data.normal_mean(sample, at_least=0, alpha=ALPHA, digits=digits)

    def compute_contrast(design, response, digits=None):
        return data.contrast(design, response, COEFFICIENTS, at_least=0, alpha=ALPHA, digits=digits)

    (results, expected), times = time_functions(draw_sample, 21, compute_mean, compute_mean_by_hand)
    np.testing.assert_allclose(list(map(list, results)), expected, rtol=1e-8, atol=1e-12)
    yield "normal mean, a million observations", "NumPy and SciPy by hand", *times, 1 / 2

    (results, _, fits), (our_time, lstsq_time, ols_time) = time_functions(
        draw_regression, 15, compute_contrast, np.linalg.lstsq, fit_statsmodels
    )
    for result, fit in zip(results, fits, strict=True):
        test = fit.t_test(COEFFICIENTS)
        np.testing.assert_allclose([result.a1, result.a2], [test.effect.item(), test.sd.item()], rtol=1e-9)
    yield "contrast, 20,000 by 20", "numpy.linalg.lstsq", our_time, lstsq_time, 1 / 2
    yield "contrast, 20,000 by 20", "statsmodels OLS with conf_int", our_time, ols_time, 2

    for label, draw, compute in (
        ("normal mean, a million observations", draw_sample, compute_mean),
        ("contrast, 20,000 by 20", draw_regression, compute_contrast),
    ):
        ((certified,), (doubles,), _), (our_time, _, floor_time) = time_functions(
            draw, 1, lambda *arrays, compute=compute: compute(*arrays, digits=30), compute, read_decimals
        )
        assert abs(certified.upper - doubles.upper) < 1e-12 * certified.upper
        yield f"{label}, 30 digits", "reading each float's decimal", our_time, floor_time, 1 / 3
