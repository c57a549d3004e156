"""Refusals past the limits, and the cost of ten times the input."""

from collections.abc import Callable
from pathlib import Path

from bench.context import Bench
from bench.markdown import paragraph, table
from bench.process import Command, fastest, run
from bench.synthetic import write_project

MEBIBYTE = 1 << 20
FUNCTION = "int f(char *p) { return *p; }\n"
DOUBLING = "".join(f"#define M{level + 1} M{level} M{level}\n" for level in range(20))
DEEP = "(" * 100_000 + "0" + ")" * 100_000
# What is too large, the file that holds it, and the file's text as a piece and a number of times.
TOO_LARGE = [
    ("a source of 17 MiB", "unit.c", "int x;\n ", 17 * MEBIBYTE // 8),
    ("macros that expand to 1 GB", "unit.c", f'#define M0 "{"x" * 1000}",\n{DOUBLING}char *all[] = {{ M20 }};\n', 1),
    ("a table of 65 MiB", "unit.dtl", "// ....\n", 65 * MEBIBYTE // 8),
    ("100,000 nested brackets in a row", "unit.dtl", f"f:\n{DEEP} => 0\n", 1),
    ("an array of 4 GB in a row", "unit.dtl", "f:\n[0; 4000000000] => 0\n", 1),
]


def refusal(bench: Bench, name: str, piece: str, times: int) -> list[object]:
    folder = bench.folder("limits")
    (folder / "unit.c").write_text(FUNCTION)
    # In pieces, because a child's peak memory starts at that of this process.
    with (folder / name).open("w") as file:
        file.writelines(piece for _ in range(times))
    cost = run(["sh", "-c", '"$0" unit.c; test $? = 2', bench.dtlgen], folder)
    return [cost.cpu_s, round(cost.peak_mb)]


def scaling(bench: Bench, command: Command, write: Callable[[Path, int], None]) -> list[object]:
    costs = []
    for factor in (1, 10):
        folder = bench.folder("limits")
        write(folder, factor)
        costs.append(fastest(command, folder, repeats=2))
    usual, large = costs
    return [usual.cpu_s, large.cpu_s / usual.cpu_s, round(usual.peak_mb), large.peak_mb / usual.peak_mb]


def many_functions(folder: Path, factor: int) -> None:
    write_project(folder, 50 * factor, 4)


def many_members(folder: Path, factor: int) -> None:
    numbers = range(50 * factor)
    members = "".join(f"int m{number}; " for number in numbers)
    tests = "".join(f"if (p->m{number} == {number + 1}) return {number};\n" for number in numbers)
    (folder / "unit.c").write_text(f"struct s {{ {members}}};\nint f(const struct s *p) {{\n{tests}return -1; }}\n")


def many_rows(folder: Path, factor: int) -> None:
    write_project(folder, 10, 50 * factor)


def measure(bench: Bench) -> None:
    table(["Refused", "CPU seconds", "MB"], ([case[0], *refusal(bench, *case[1:])] for case in TOO_LARGE))
    functions, rows = "50 functions", "500 rows"
    work: list[tuple[str, str, Command, Callable[[Path, int], None]]] = [
        ("dtlgen --record", functions, [bench.dtlgen, "unit.c", "-o", "-", "--record"], many_functions),
        ("dtlgen", "a function that tests 50 members", [bench.dtlgen, "unit.c", "-o", "-"], many_members),
        ("dtlgen --check", rows, ["sh", "-c", '"$0" unit.c --check; test $? -le 1', bench.dtlgen], many_rows),
        ("dtlc", rows, [bench.dtlc, "unit.dtl"], many_rows),
        ("dtl test --coverage", rows, [bench.dtl, "test", "--coverage"], many_rows),
    ]
    table(
        ["Command", "Input", "CPU seconds", "Times that, for ten times the input", "MB", "Times that"],
        ([f"`{name}`", size, *scaling(bench, command, write)] for name, size, command, write in work),
    )
    paragraph("Time includes the compiler and the tests. Memory is that of the largest process.")
