import re
import shlex
import subprocess
import sys

import pytest

import verify.testing.distribution_checks  # noqa: F401  pytester unloads what a run imports, and NumPy cannot be reloaded

pytest_plugins = ["pytester"]

CODE = """
from statistics import NormalDist

def limit(a1, a2, alpha):
    return 0, a1 - a2 * NormalDist().inv_cdf(alpha * NormalDist().cdf(a1 / a2))

def wrong_above_zero(a1, a2, alpha):
    return limit(a1, a2, alpha / 2 if a1 > 0 else alpha)
"""
TESTS = """
import pytest, mine

@pytest.mark.verify_cases("location(normal)", spending="upper-limit", count=6)
def test_limit(verify_case):
    verify_case.check(mine.{})
"""


@pytest.fixture
def make_project(pytester):
    def write_project(function):
        pytester.makepyfile(mine=CODE, test_mine=TESTS.format(function))
        pytester.syspathinsert()
        return pytester

    return write_project


def run_in_process(pytester, *arguments):
    """Run pytest in this process, where the slow imports are already loaded."""
    return pytester.runpytest_inprocess("-W", "ignore::pytest.PytestAssertRewriteWarning", *arguments)


def test_there_is_one_test_for_each_case(make_project):
    run_in_process(make_project("limit"), "--strict-markers").assert_outcomes(passed=6)


def test_workers_collect_the_same_cases(make_project):
    pytest.importorskip("xdist")
    make_project("limit").runpytest_subprocess("-n", "2", "--verify-seed", "5").assert_outcomes(passed=6)


def test_a_failure_shows_its_values_and_two_working_reproduction_commands(make_project):
    pytester = make_project("wrong_above_zero")
    result = run_in_process(pytester, "-x", "--verify-seed", "11")
    result.stdout.re_match_lines(
        [
            r".*ordinary-\d: a1=.*, a2=.*, alpha=",
            r".*upper: got [\d.]+, expected [\d.]+",
            r".*digits lost: 1\d",
        ]
    )
    output = result.stdout.str()
    values = re.search(r"upper: got .*", output)[0]

    line = re.search(r"reproduce: (.*)", output)[1]
    reproduction = subprocess.run([sys.executable, "-c", line], capture_output=True, text=True, timeout=60)
    assert "AssertionError" in reproduction.stderr and values in reproduction.stderr

    rerun = run_in_process(pytester, *shlex.split(re.search(r"rerun: pytest (.*)", output)[1]))
    rerun.assert_outcomes(failed=1)
    assert values in rerun.stdout.str()
    assert values not in run_in_process(pytester).stdout.str()  # the seed drew other cases


def test_markers_stack(pytester):
    pytester.makepyfile(
        """
        import pytest
        from statistics import NormalDist

        @pytest.mark.verify_cases("normal", kind="quantile", count=2)
        @pytest.mark.verify_cases("normal(mean, sd)", kind="quantile", count=3)
        def test_it(verify_case):
            verify_case.check(lambda w, *parameters: NormalDist(*parameters).inv_cdf(w))
        """
    )
    run_in_process(pytester).assert_outcomes(passed=5)


@pytest.mark.parametrize(
    ("marker_arguments", "parameter", "message"),
    [
        ("'location(nromal)'", "verify_case", "did you mean 'normal'"),
        ("'location(normal)', suit='tails'", "verify_case", "suit"),
        ("'location(normal)'", "", "must take the argument"),
    ],
)
def test_an_invalid_marker_fails_only_its_test(pytester, marker_arguments, parameter, message):
    pytester.makepyfile(
        f"""
        import pytest

        @pytest.mark.verify_cases({marker_arguments})
        def test_invalid({parameter}): ...

        def test_unrelated(): ...
        """
    )
    result = run_in_process(pytester)
    result.assert_outcomes(failed=1, passed=1)
    assert message in result.stdout.str()


def test_the_fixture_requires_a_marker(pytester):
    pytester.makepyfile("def test_it(verify_case): ...")
    result = run_in_process(pytester)
    result.assert_outcomes(errors=1)
    assert "needs a marker" in result.stdout.str()


def test_an_unrelated_run_imports_only_the_plugin(pytester):
    pytester.makepyfile(
        """
        import sys

        def test_it():
            assert "pytest_credible_verify" in sys.modules
            assert not {"verify", "sympy", "mpmath", "flint", "scipy", "z3", "click"} & set(sys.modules)
        """
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_a_project_keeps_its_own_verify_module(pytester):
    pytester.makepyfile(
        verify="OWNER = 'project'",
        test_project="""
        import pytest, verify

        def test_unmarked():
            assert verify.OWNER == "project"

        @pytest.mark.verify_cases("location(normal)")
        def test_marked(verify_case): ...
        """,
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*resolves to *verify.py; if that module is yours, rename it*"])


def test_a_distribution_has_one_test_for_each_method_and_a_baseline(pytester):
    source = """
        import math, pytest

        class Exponential:
            def pdf(self, x): return math.exp(-x)
            def cdf(self, x): return {}
            def icdf(self, w): raise NotImplementedError

        @pytest.mark.verify_distribution(Exponential, "exponential", suite="tails", baseline="known.json")
        def test_it(verify_method):
            verify_method.check()
        """

    def run_with_cdf(formula, *arguments):
        pytester.makepyfile(test_exponential=source.format(formula))
        return run_in_process(pytester, "--strict-markers", *arguments)

    assert "--verify-update-baseline" in run_with_cdf("1 - math.exp(-x)").stdout.str()
    run_with_cdf("1 - math.exp(-x)", "--verify-update-baseline").assert_outcomes(passed=2, skipped=1)
    run_with_cdf("1 - math.exp(-x)").assert_outcomes(passed=2, skipped=1)
    run_with_cdf("x").assert_outcomes(passed=1, failed=1, skipped=1)
    result = run_with_cdf("-math.expm1(-x)")
    result.assert_outcomes(passed=2, skipped=1)
    assert "Fixed since the baseline" in result.stdout.str()
