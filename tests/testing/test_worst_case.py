import pytest

from verify import testing

NORMAL = "location(normal)"


def test_the_worst_input_is_shrunk_to_a_simple_one(make_implementation):
    (worst,) = testing.search(make_implementation(NORMAL), NORMAL).failures
    a1, a2, alpha = worst.inputs
    assert (a2, alpha) == (1, 0.05)
    assert a1 in (-40, -50, -60)  # the normal's tail underflows at about -38


def test_the_search_finds_an_error_that_the_suite_misses(make_implementation):
    correct_implementation = make_implementation(NORMAL)

    def compute_with_spike(a1, a2, alpha):
        lower, upper = correct_implementation(a1, a2, alpha)
        return lower, upper * (1 + 3e-11 / (1 + 200 * abs(a1 / a2 - 0.7)))

    assert testing.measure(compute_with_spike, NORMAL, count=100)
    (worst,) = testing.search(compute_with_spike, NORMAL, suite="ordinary", budget=200).failures
    assert worst.inputs[:2] == (0.7, 1)


@pytest.mark.parametrize("budget", [1, 7, 60])
def test_the_budget_bounds_the_calls(budget):
    calls = []
    report = testing.search(lambda *case: calls.append(case) or (1, 2), NORMAL, budget=budget)
    assert not report.passed
    assert 1 <= len(calls) <= budget


def test_correct_code_passes_a_search_of_ordinary_cases(make_implementation):
    assert testing.search(make_implementation(NORMAL), NORMAL, suite="ordinary").passed
