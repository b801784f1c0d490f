"""Time the product and each peer in one run: python tests/benchmarks/run.py [TOPIC]...

A topic is a bench_<topic>.py beside this file. Its `run_benchmarks()` checks that the answers agree and
yields (label, peer, our seconds, the peer's seconds, the target speed-up or None).
"""

import sys
from importlib import import_module
from pathlib import Path


def format_duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def format_ratio(ratio):
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"


def format_target(target, speedup):
    """Return the cells of the columns `target` and `met`."""
    if not target:
        return "", ""
    text = f"{format_ratio(target)}x" if target >= 1 else f"at most {format_ratio(1 / target)}x as long"
    return text, "yes" if speedup >= target else "**no**"


def main():
    topics = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    print("| work | peer | ours | peer's | ratio | target | met |\n|---|---|---|---|---|---|---|")
    for topic in sys.argv[1:] or topics:
        for label, peer, our_time, peer_time, target in import_module(f"bench_{topic}").run_benchmarks():
            speedup = peer_time / our_time
            ratio = (
                f"{format_ratio(speedup)}x as fast"
                if speedup >= 1
                else f"{format_ratio(1 / speedup)}x as long"
            )
            cells = (
                label,
                peer,
                format_duration(our_time),
                format_duration(peer_time),
                ratio,
                *format_target(target, speedup),
            )
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
