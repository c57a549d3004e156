"""Scores dtlgen from the outside: gcc and gcov are the judges, not the tool's own report.

For each C file it runs what a user would:

    dtlgen FILE -o t.dtl --record --jobs 1 --stats --report t.json -- CFLAGS
    dtlc t.dtl -o t.c
    gcc CFLAGS t.c -lcunit -lm        once with --coverage, once with -fsanitize=address

A file scores the gcov branches taken on its own lines. It scores zero unless both builds pass, and a third,
with one expected number made wrong, fails. Builds that gcov does not judge use `$CC`.
"""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bench.process import LIMIT_S, Run, StepFailed, output, run
from bench.units import Unit


class Branch(NamedTuple):
    line: int
    function: str
    is_taken: bool


@dataclass
class Score:
    unit: Unit
    folder: Path
    total: int
    # The functions that gcc emits for the file.
    functions: set[str]
    taken: int = 0
    missed_lines: list[int] = field(default_factory=list)
    table: str = ""
    # What `dtlgen --report` wrote.
    report: dict[str, Any] = field(default_factory=dict)
    cost: Run = Run("", 0, 0, 0)
    failure: StepFailed | None = None

    @property
    def rows(self) -> int:
        return self.table.count("=>")


def coverage_of(source: Path, notes: Path) -> list[dict[str, Any]]:
    report = json.loads(output(["gcov", "-b", "--json-format", "--stdout", notes], notes.parent))
    return [file for file in report["files"] if (notes.parent / file["file"]).resolve() == source]


def branches(source: Path, notes: Path) -> list[Branch]:
    """Every gcov branch on the source's own lines."""
    return [
        Branch(line["line_number"], line.get("function_name", ""), branch["count"] > 0)
        for file in coverage_of(source, notes)
        for line in file["lines"]
        for branch in line["branches"]
    ]


def compile_alone(unit: Unit, folder: Path) -> Score:
    """What there is to cover."""
    run(["gcc", "-O0", "--coverage", *unit.cflags, "-c", unit.source, "-o", "alone.o"], folder)
    notes = folder / "alone.gcno"
    functions = {function["name"] for file in coverage_of(unit.source, notes) for function in file["functions"]}
    return Score(unit, folder, len(branches(unit.source, notes)), functions)


def generate(unit: Unit, folder: Path, programs: Path, options: Sequence[str], limit_s: float = LIMIT_S) -> Run:
    command = [str(programs / "dtlgen"), str(unit.source), "-o", "t.dtl", "--record", *options, "--", *unit.cflags]
    return run(command, folder, limit_s)


def build(unit: Unit, folder: Path, source: str, name: str, *flags: str) -> None:
    compiler = ["gcc"] if "--coverage" in flags else shlex.split(os.environ.get("CC", "gcc"))
    run([*compiler, "-O0", *flags, *unit.cflags, "-c", source, "-o", f"{name}.o"], folder)
    run([*compiler, *flags, f"{name}.o", "-o", name, "-lcunit", "-lm"], folder)


def require_that_tests_can_fail(score: Score, folder: Path, programs: Path) -> None:
    wrong, changes = re.subn(r"=> (\d+)(?=\s)", lambda match: f"=> {int(match[1]) ^ 1}", score.table, count=1)
    if not changes:
        return
    (folder / "wrong.dtl").write_text(wrong)
    run([programs / "dtlc", "wrong.dtl", "-o", "wrong.c"], folder)
    build(score.unit, folder, "wrong.c", "wrong")
    try:
        run(["./wrong"], folder)
    except StepFailed:
        return
    raise StepFailed("the tests pass with a wrong expectation")


def judge(score: Score, folder: Path, programs: Path) -> None:
    run([programs / "dtlc", "t.dtl", "-o", "t.c"], folder)
    for name, flag in (("covered", "--coverage"), ("sanitized", "-fsanitize=address")):
        build(score.unit, folder, "t.c", name, flag)
        run([f"./{name}"], folder)
    require_that_tests_can_fail(score, folder, programs)
    source = score.unit.source
    wanted = Counter(branch.line for branch in branches(source, folder / "alone.gcno"))
    taken = Counter(branch.line for branch in branches(source, folder / "covered.gcno") if branch.is_taken)
    score.taken = (wanted & taken).total()
    score.missed_lines = sorted(wanted - taken)


def score_unit(unit: Unit, root: Path, programs: Path, options: Sequence[str], limit_s: float) -> Score:
    folder = unit.folder(root)
    score = compile_alone(unit, folder)
    try:
        score.cost = generate(
            unit, folder, programs, ["--jobs", "1", "--stats", "--report", "t.json", *options], limit_s
        )
        score.table = (folder / "t.dtl").read_text(errors="replace")
        score.report = json.loads((folder / "t.json").read_text())
        judge(score, folder, programs)
    except StepFailed as failure:
        score.failure = failure
    return score
