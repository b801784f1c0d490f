"""The pytest plugin of credible-verify.

pytest loads it in every project, where the name `verify` may belong to another module. So it is a top-level
package, and imports `verify` only for a test that has a marker.
"""

import shlex
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pytest

if TYPE_CHECKING:
    from verify.testing.assertions import Case
    from verify.testing.baseline import Baseline
    from verify.testing.distribution_checks import MethodCheck


class _Marker(NamedTuple):
    name: str
    fixture: str
    example_arguments: str


_CASES = _Marker("verify_cases", "verify_case", '"location(normal)", suite="ordinary"')
_DISTRIBUTION = _Marker("verify_distribution", "verify_method", 'scipy.stats.gamma, "gamma(shape)"')
_BASELINES = pytest.StashKey[dict[Path, "Baseline"]]()


@dataclass(frozen=True)
class _InvalidMarker:
    """Replaces the cases of a marker, so that its error fails one test and not the collection."""

    message: str


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("credible-verify")
    group.addoption("--verify-seed", type=int, metavar="N", help="Draw fresh cases from this seed.")
    group.addoption(
        "--verify-update-baseline", action="store_true", help="Record the failures in each marker's baseline."
    )


def pytest_configure(config: pytest.Config) -> None:
    for line in (
        "verify_cases(family, **options): run the test once for each case, given as `verify_case`.",
        "verify_distribution(distribution, family, **options): run the test once for each method, given as "
        "`verify_method`.",
    ):
        config.addinivalue_line("markers", line)
    config.stash[_BASELINES] = {}
    if config.getoption("verify_update_baseline") and config.getoption("numprocesses", None):
        raise pytest.UsageError("--verify-update-baseline needs a single process; add -n 0.")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    for marker in (_CASES, _DISTRIBUTION):
        marks = list(metafunc.definition.iter_markers(marker.name))
        if not marks or marker.fixture not in metafunc.fixturenames:
            continue
        parameters = []
        for mark in marks:
            checks = _load_checks(mark, metafunc.definition)
            if isinstance(checks, _InvalidMarker):
                parameters.append(pytest.param(checks, id="invalid-marker"))
            else:
                parameters += [
                    pytest.param(check, id=f"{family}-{label}" if marks[1:] else label)
                    for family, label, check in checks
                ]
        metafunc.parametrize(marker.fixture, parameters, indirect=True)


def _load_checks(
    mark: pytest.Mark, test: pytest.Item
) -> list[tuple[str, str, Case | MethodCheck]] | _InvalidMarker:
    """Return the family, the label and the fixture's value for each test that `mark` generates."""
    # Not `lazy`: pytest reads every attribute of a plugin, which would load these at once.
    try:
        from verify.errors import InputError, UndecidedError
        from verify.testing.assertions import cases
        from verify.testing.distribution_checks import list_method_checks
    except ImportError as error:
        return _InvalidMarker(
            f"Cannot import credible-verify: {error}. The name `verify` resolves to "
            f"{getattr(find_spec('verify'), 'origin', None)}; if that module is yours, rename it."
        )
    options = dict(mark.kwargs)
    if (seed := test.config.getoption("verify_seed")) is not None:
        options["seed"] = seed
    try:
        if "update_baseline" in options:
            raise InputError("A marker cannot set update_baseline; run pytest --verify-update-baseline.")
        if options.get("baseline") is not None:
            options["baseline"] = _open_baseline(test.path.parent / options["baseline"], test.config)
        if mark.name == _CASES.name:
            return [(case.problem.family, case.label, case) for case in cases(*mark.args, **options)]
        return [(str(check.family), check.kind, check) for check in list_method_checks(*mark.args, **options)]
    except (InputError, UndecidedError, TypeError) as error:
        return _InvalidMarker(str(error))


def _open_baseline(path: Path, config: pytest.Config) -> Baseline:
    from verify.testing.baseline import Baseline

    baselines = config.stash[_BASELINES]
    if (path := path.resolve()) not in baselines:
        baselines[path] = Baseline(path, config.getoption("verify_update_baseline"), is_buffered=True)
    return baselines[path]


def pytest_sessionfinish(session: pytest.Session) -> None:
    for baseline in session.config.stash[_BASELINES].values():
        if baseline.is_updating:
            baseline.write_file()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    for marker in (_CASES, _DISTRIBUTION):
        if not isinstance(item, pytest.Function) or item.get_closest_marker(marker.name) is None:
            continue
        if marker.fixture not in item.fixturenames:
            message = f"{item.name} is marked {marker.name}, so it must take the argument {marker.fixture}."
            pytest.fail(message, pytrace=False)
        if isinstance(check := item.funcargs.get(marker.fixture), _InvalidMarker):
            pytest.fail(f"{marker.name}: {check.message}", pytrace=False)


@pytest.fixture
def verify_case(request: pytest.FixtureRequest) -> object:
    """One case of the test's `verify_cases` marker. Call `verify_case.check(function)`."""
    return _prepare_check(request, _CASES)


@pytest.fixture
def verify_method(request: pytest.FixtureRequest) -> object:
    """One method of the test's `verify_distribution` marker. Call `verify_method.check()`."""
    return _prepare_check(request, _DISTRIBUTION)


def _prepare_check(request: pytest.FixtureRequest, marker: _Marker) -> object:
    if not hasattr(request, "param"):
        usage = f"@pytest.mark.{marker.name}({marker.example_arguments})"
        pytest.fail(f"{marker.fixture} needs a marker on the test, such as {usage}.", pytrace=False)
    if isinstance(request.param, _InvalidMarker):
        return request.param
    seed = request.config.getoption("verify_seed")
    test = shlex.quote(str(request.config.cwd_relative_nodeid(request.node.nodeid)))
    return replace(
        request.param, rerun_command=f"pytest {test}" + ("" if seed is None else f" --verify-seed={seed}")
    )
