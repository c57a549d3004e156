"""Seeded faults as `dtl mutate` judges them, and as gcc does."""

import json
import os
import re
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench.process import StepFailed, run

TESTS_FAILED = 1


@dataclass(frozen=True)
class Fault:
    table: Path
    source: Path
    function: str
    line: int
    goal: str
    verdict: str
    is_caught: bool
    diff: str


def seed(dtl: Path, table: Path, source: Path) -> list[Fault]:
    run([dtl, "mutate", table.name, "--report", "faults.json"], table.parent)
    return [
        Fault(table, source, *(fault[key] for key in ("function", "line", "goal", "verdict", "caught", "diff")))
        for fault in json.loads((table.parent / "faults.json").read_text())["faults"]
    ]


def passes(dtl: Path, table: Path, *options: str) -> bool:
    try:
        run(["env", "DTL_TIME_LIMIT=1", dtl, "test", table.name, "--jobs", "1", *options], table.parent)
    except StepFailed as failure:
        if failure.status != TESTS_FAILED:
            raise
        return False
    return True


@cache
def ways_to_test(dtl: Path, table: Path) -> list[list[str]]:
    """A way in which the correct code fails too can show no fault."""
    return [options for options in ([], ["--sanitize"]) if passes(dtl, table, *options)]


def is_caught_when_compiled(dtl: Path, fault: Fault) -> bool:
    with tempfile.TemporaryDirectory(dir=fault.table.parent) as scratch:
        folder = Path(scratch)
        faulty = folder / fault.source.name
        (folder / "fault.diff").write_text(fault.diff)
        run(["patch", "--output", faulty, "--input", folder / "fault.diff", fault.source])
        head = f'unit "{os.path.relpath(faulty, folder.parent)}"\ncflags "-iquote {fault.source.parent}"'
        # Beside the original, so that its other paths still hold.
        table = folder.with_suffix(".dtl")
        table.write_text(re.sub(r'^unit ".*"', lambda _: head, fault.table.read_text(), count=1, flags=re.MULTILINE))
        try:
            return not all(passes(dtl, table, *options) for options in ways_to_test(dtl, fault.table))
        finally:
            table.unlink()
