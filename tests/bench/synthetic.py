"""Writes a unit and a table of a given size."""

from pathlib import Path


def write_project(folder: Path, functions: int, rows: int) -> None:
    """Writes `unit.c`, and `unit.dtl` with so many passing rows for each function."""
    unit, table = [], []
    for number in range(functions):
        unit.append(f"int limit_{number}(int x, int top) {{ return x > top ? top : x; }}\n")
        table.append(f"limit_{number}:\n")
        table += (f"  {x}, {rows // 2} => {min(x, rows // 2)}\n" for x in range(rows))
    (folder / "unit.c").write_text("".join(unit))
    (folder / "unit.dtl").write_text("".join(table))
