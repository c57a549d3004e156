"""Whether `dtlgen`, `dtl test --coverage` and gcov credit the same code."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench.context import Bench
from bench.markdown import table
from bench.process import output
from bench.score import Score, branches, coverage_of


def disagreements(bench: Bench, score: Score) -> list[str]:
    if score.failure:
        return [str(score.failure)]
    printed = output([bench.dtl, "test", "t.dtl", "--coverage", "--lcov", "t.info", "--jobs", "1"], score.folder)
    goals, trace = score.report["goals"], (score.folder / "t.info").read_text()
    figure = f"{sum(goal['status'] == 'covered' for goal in goals)} of {len(goals)} goals"
    found = [] if " ".join(printed.split()).endswith(figure) else [f"dtlgen says {figure}, and dtl test does not"]

    source, notes = score.unit.source, score.folder / "covered.gcno"
    compiled = [line for file in coverage_of(source, notes) for line in file["lines"]]
    ran = Counter({line["line_number"]: 0 for line in compiled})
    for line in compiled:
        ran[line["line_number"]] += line["count"]
    for number, count in re.findall(r"^DA:(\d+),(\d+)", trace, re.MULTILINE):
        if int(number) in ran and (ran[int(number)] > 0) != (int(count) > 0):
            found.append(f"line {number}: {count} rows for DTL, {ran[int(number)]} runs for gcov")

    open_functions = {goal["function"] for goal in goals if goal["status"] != "covered"}
    missed = [branch for branch in branches(source, notes) if not branch.is_taken]
    unexplained = sorted({branch.line for branch in missed if branch.function not in open_functions})
    return found + [f"line {line}: a branch is not taken, in a function with no open goal" for line in unexplained]


def measure(bench: Bench) -> None:
    scores = bench.scores(bench.corpus)
    with ThreadPoolExecutor(bench.options.jobs) as pool:
        results = list(pool.map(partial(disagreements, bench), scores))
    bench.has_failed |= any(results)
    table(
        ["Unit", "Goals", "Branches", "Result"],
        (
            [score.unit.name, len(score.report.get("goals", [])), score.total, "; ".join(found) or "ok"]
            for score, found in zip(scores, results, strict=True)
        ),
    )
