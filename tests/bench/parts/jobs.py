"""Two workers against one."""

from bench.context import Bench
from bench.markdown import table
from bench.score import generate


def measure(bench: Bench) -> None:
    wall_s, tables = {1: 0.0, 2: 0.0}, {}
    roots = {jobs: bench.folder("jobs") for jobs in wall_s}
    # One unit at a time, so that the second core is free for the second worker.
    for unit in bench.corpus:
        for jobs, root in roots.items():
            folder = unit.folder(root)
            wall_s[jobs] += generate(unit, folder, bench.programs, ["--jobs", str(jobs)]).wall_s
            tables[unit, jobs] = (folder / "t.dtl").read_bytes()
    different = [unit.name for unit in bench.corpus if tables[unit, 1] != tables[unit, 2]]
    bench.has_failed |= bool(different)
    table(
        ["`--jobs 1`, seconds", "`--jobs 2`, seconds", "Times as fast", "Tables that differ"],
        [[wall_s[1], wall_s[2], wall_s[1] / wall_s[2], " ".join(different) or "none"]],
    )
