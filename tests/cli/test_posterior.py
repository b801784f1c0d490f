import pytest


def test_json(run_json):
    report = run_json("posterior", "beta(1, 2)", "--alpha", "0.04", "--digits", 3)
    assert report["intervals"] == [["0", "0.800"]]
    assert [report[key] for key in ("mass", "volume", "level", "risk")] == [
        "0.960",
        "0.800",
        "0.400",
        "0.360",
    ]
    assert (report["unique"], report["verdict"]) == (True, "certified")


def test_notes(run):
    assert "not unique" in run("posterior", "uniform", "--alpha", "0.1").stdout
    assert "not certified" in run("posterior", "density(exp(-x^2))", "--alpha", "0.1").stdout
    assert "set     empty" in run("posterior", "normal", "--level", "1").stdout


@pytest.mark.parametrize("arguments", [(), ("--alpha", "0.1", "--lower", "2"), ("--alpha", "5%")])
def test_bad_input(run, arguments):
    result = run("posterior", "beta(2, 2)", *arguments)
    assert result.exit_code == 2 and result.stderr.startswith("Error: ")


def test_plot(run, tmp_path):
    plot_path = tmp_path / "set.png"
    assert run("posterior", "gamma(4.5)", "--alpha", "0.1", "--plot", plot_path).exit_code == 0
    image_bytes = plot_path.read_bytes()
    assert image_bytes.startswith(b"\x89PNG")
    failed = run("posterior", "normal(1e9, 1e-9)", "--alpha", "0.1", "--plot", plot_path)
    assert failed.exit_code == 2 and "too narrow" in failed.stderr and plot_path.read_bytes() == image_bytes
    assert ".png" in run("posterior", "normal", "--alpha", "0.1", "--plot", tmp_path / "set.txt").stderr
