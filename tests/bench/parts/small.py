"""A ten-line file, against gcc building its tests."""

from bench.context import Bench
from bench.markdown import table
from bench.process import fastest, run

SOURCE = """\
/* Keeps a value between two limits. */
int clamp(int x, int lo, int hi)
{
    if (x < lo)
        return lo;
    if (x > hi)
        return hi;

    return x;
}
"""


def measure(bench: Bench) -> None:
    folder = bench.folder("small")
    (folder / "clamp.c").write_text(SOURCE)
    costs = {
        f"`{' '.join(['dtlgen', *options])}`": fastest([bench.dtlgen, "clamp.c", "-o", "-", *options], folder)
        for options in ([], ["--record"])
    }
    run([bench.dtlgen, "clamp.c", "--record"], folder)
    costs["`dtlc`"] = fastest([bench.dtlc, "clamp.dtl"], folder)
    gcc = costs["gcc"] = fastest(["gcc", "test_clamp.c", "-lcunit", "-lm"], folder)
    table(
        ["Step", "CPU, ms", "Times gcc"],
        ([step, round(cost.cpu_s * 1000), cost.cpu_s / gcc.cpu_s] for step, cost in costs.items()),
    )
