import pytest
from scipy import stats

DOSE, Y = [1, 2, 3, 4, 5, 6], [1.2, 2.0, 3.1, 4.4, 0.5, -1.1]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "trial.csv"
    path.write_text(
        "batch,y,dose\n" + "".join(f"{b},{y},{d}\n" for b, y, d in zip("aabbab", Y, DOSE, strict=True))
    )
    return path


def get_endpoints(report):
    return [float(report["lower"]), float(report["upper"])]


@pytest.mark.parametrize("text", ["1 2 4.5", "1,2,4.5", "[1, 2, 4.5]", "1; 2; 4.5", "1\n2\n4.5\n"])
def test_typed_observations(run_json, text):
    report = run_json("interval", "normal_mean", "--data", text, "--at-least", -1e9, "--alpha", 0.05)
    assert get_endpoints(report) == pytest.approx(stats.ttest_1samp([1, 2, 4.5], 0).confidence_interval())
    assert (report["family"], report["verdict"], report["observations"]) == ("student(2)", "certified", 3)


def test_columns_and_groups(run_json, table):
    common = "--csv", table, "--column", "y", "--at-most", 1e9, "--alpha", 0.05
    line = stats.linregress(DOSE, Y)
    slope = run_json("interval", "contrast([0, 1])", *common, "--column", "dose", "--intercept")
    assert get_endpoints(slope) == pytest.approx(stats.t.interval(0.95, 4, line.slope, line.stderr))
    difference = run_json("interval", "common_scale_combination([1, -1])", *common, "--by", "batch")
    assert get_endpoints(difference) == pytest.approx(
        stats.ttest_ind([1.2, 2, 0.5], [3.1, 4.4, -1.1]).confidence_interval()
    )


def test_estimated_quadrature_is_marked(run):
    result = run("interval", "location_scale(gumbel)", "--data", "1 2 4", "--at-least", 0, "--alpha", 0.1)
    assert "checked to 8 digits" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["scale(exponential)", "--csv", None, "--column", "y"], "row 7, column 'y': -1.1 is outside"),
        (["normal_mean", "--csv", None], "choose a column"),
        (["normal_mean", "--data", "1,,2"], "Observation 2: the value is missing"),
        (["normal_mean", "--data", "1,5 2,5"], "decimals with a point"),
        (["normal_mean", "--data", ""], "empty"),
        (["normal_mean", "--data", "1 2", "--at-most", 0], "check their order"),
        (["location(normal)", "--a1", 1], "one or the other"),
        (["normal_quantile(5, 1)", "--data", "1 2"], "write normal_quantile(eta)"),
        (["normal_men", "--data", "1 2"], "did you mean 'normal_mean'"),
    ],
)
def test_bad_input(run, table, arguments, cause):
    result = run("interval", *(table if a is None else a for a in arguments), "--at-least", 1, "--alpha", 0.1)
    assert result.exit_code == 2 and cause in result.stderr
