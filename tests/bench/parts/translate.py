"""`dtlc` on large tables."""

from bench.context import Bench
from bench.markdown import table
from bench.process import fastest, run
from bench.synthetic import write_project

FUNCTIONS = 10


def measure(bench: Bench) -> None:
    costs = {}
    for rows in (1_000, 10_000):
        folder = bench.folder("translate")
        write_project(folder, FUNCTIONS, rows // FUNCTIONS)
        dtlc = fastest([bench.dtlc, "unit.dtl"], folder, repeats=3)
        costs[rows] = dtlc, run(["gcc", "-c", "test_unit.c"], folder)
    smallest, _ = costs[1_000]
    table(
        ["Rows", "`dtlc`, CPU seconds", "Times that of 1,000 rows", "`dtlc`, MB", "gcc on its output, CPU seconds"],
        (
            [rows, dtlc.cpu_s, dtlc.cpu_s / smallest.cpu_s, round(dtlc.peak_mb), gcc.cpu_s]
            for rows, (dtlc, gcc) in costs.items()
        ),
    )
