"""astropy's Kraft-Burrows-Nousek limits for a Poisson signal, suite by suite."""

import warnings

import astropy
from astropy.stats import poisson_conf_interval

from verify import testing

POSTERIOR = "poisson_signal(count, background)"


def kraft_burrows_nousek(alpha, count, background):
    return poisson_conf_interval(
        int(count), "kraft-burrows-nousek", background=background, confidence_level=1 - alpha
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("astropy", astropy.__version__)
    for suite in ("ordinary", "tiny-alpha", "shapes", "boundary", "tails"):
        report = testing.measure(kraft_burrows_nousek, POSTERIOR, kind="posterior", suite=suite)
        print(f"\n== {suite}\n{report.text(worst=1)}")
