"""Lines of test C per line of DTL."""

from pathlib import Path

from bench.context import Bench
from bench.markdown import paragraph, table
from bench.process import run
from bench.synthetic import write_project

SIZES = (1, 2, 5, 10)


def count_lines(path: Path) -> int:
    return sum(1 for line in path.read_text().splitlines() if line.strip())


def translate(bench: Bench, functions: int, rows: int) -> tuple[int, int]:
    folder = bench.folder("lines")
    write_project(folder, functions, rows)
    run([bench.dtlc, "unit.dtl"], folder)
    return count_lines(folder / "test_unit.c"), count_lines(folder / "unit.dtl")


def measure(bench: Bench) -> None:
    runtime, _ = translate(bench, functions=0, rows=0)

    def ratio(functions: int, rows: int) -> float:
        test_lines, table_lines = translate(bench, functions, rows)
        return (test_lines - runtime) / table_lines

    table(
        ["Functions", *(f"{rows} row{'s' * (rows > 1)} each" for rows in SIZES)],
        ([functions, *(ratio(functions, rows) for rows in SIZES)] for functions in SIZES),
    )
    paragraph(f"Blank lines do not count, nor do the {runtime:,} lines of runtime that an empty table gets too.")
