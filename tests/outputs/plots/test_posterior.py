import numpy as np
import pytest
from scipy import stats

import verify
from verify.outputs.plots.posterior import plot_posterior


def test_the_figure_shows_the_set():
    credible_set = verify.posterior("normal", lower=40, alpha=0.1)
    figure = plot_posterior(credible_set)
    density, volumes = figure.axes
    curve, level = density.lines
    reference = stats.truncnorm(40, np.inf)
    assert curve.get_ydata() == pytest.approx(reference.pdf(curve.get_xdata()))
    assert level.get_ydata()[0] == pytest.approx(reference.pdf(reference.ppf(0.9)))
    shaded = density.collections[0].get_paths()[0].vertices[:, 0]
    assert (shaded.min(), shaded.max()) == credible_set.intervals[0]
    shortest, equal_tail, _ = volumes.lines
    assert shortest.get_ydata() == pytest.approx(reference.ppf(shortest.get_xdata()) - 40)
    assert np.all(shortest.get_ydata() < equal_tail.get_ydata())
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(("dist", "settings"), [("beta(0.5, 0.5)", {"alpha": 0.3}), ("normal", {"level": 1})])
def test_poles_and_empty_sets(dist, settings):
    credible_set = verify.posterior(dist, **settings)
    assert credible_set.level < plot_posterior(credible_set).axes[0].get_ylim()[1] < 10
