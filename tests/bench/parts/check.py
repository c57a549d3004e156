"""`dtlgen --check` on an unchanged project."""

import shutil

from bench.context import Bench
from bench.markdown import table
from bench.process import run
from bench.units import cases


def measure(bench: Bench) -> None:
    folder, project = bench.folder("check"), cases("scalar", "memory")
    sources = [shutil.copy(unit.source, folder) for unit in project]
    first = run([bench.dtlgen, *sources], folder)
    check = run([bench.dtlgen, "--check", *sources], folder)
    table(
        ["Files", "First run, CPU seconds", "`--check`, CPU seconds", "Ratio"],
        [[len(sources), first.cpu_s, check.cpu_s, check.cpu_s / first.cpu_s]],
    )
