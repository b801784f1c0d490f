"""`verify check` on generated manuscripts, in a fresh process, against starting SymPy."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from bench_commands import MAX_MEMORY_MB, measure_process

LINKS_PER_SECTION = 10
SECTION = r"""\section{Case NUMBER}
Let $x > 0$ and $0 < p < 1$, and write $q = 1 - p$.
\begin{align}
(x + @a p)^2 - (x - @a p)^2 &= 2 \cdot @a p x + 2 x (@a p) \\
  &= 4 \cdot @a x (1 - q) \\
  &\le 4 \cdot @a x .
\end{align}
\begin{equation}\begin{split}
\frac{p}{x + @b} + \frac{q}{x + @c} &= \frac{p (x + @c) + q (x + @b)}{(x + @b)(x + @c)} \\
  &= \frac{x + @c p + @b q}{x^2 + (@b + @c) x + @b \cdot @c} \\
  &< \frac{1}{x} .
\end{split}\end{equation}
\[ \frac{@a p}{1 + @a p} + \frac{1}{1 + @a p} = 1 , \qquad x^2 + @b^2 \ge 2 \cdot @b x . \]
\[ \left( \frac{x}{@c} - p \right)\left( \frac{x}{@c} + p \right) = \frac{x^2}{@c^2} - p^2
   = \frac{x^2 - @c^2 p^2}{@c^2} \]
"""


def write_manuscript(path, link_count):
    """Write `link_count` true links, with fresh coefficients so that no cache helps."""
    sections = []
    for number in range(link_count // LINKS_PER_SECTION):
        section = SECTION.replace("NUMBER", str(number))
        for name in "abc":
            section = section.replace(f"@{name}", str(random.randint(2, 999)))
        sections.append(section)
    path.write_text("".join(sections))


def run_benchmarks():
    start_up = min(measure_process("-c", "import sympy")[0] for _ in range(3))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "paper.tex")
        write_manuscript(path, 10)
        summary = subprocess.check_output([sys.executable, "-m", "verify", "check", path], text=True)
        assert summary.strip() == "10 links: 10 proved."
        for link_count in (200, 2000):
            write_manuscript(path, link_count)
            seconds, memory = measure_process("-m", "verify", "check", str(path))
            assert memory < MAX_MEMORY_MB
            work = f"`verify check` on {link_count:,} links ({memory:.0f} MB)"
            yield work, "import sympy", seconds, start_up, 200 / (25 * link_count)
