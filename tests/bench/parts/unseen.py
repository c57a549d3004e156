"""Code that is not in the corpus."""

from bench import units
from bench.context import Bench
from bench.markdown import percent, table
from bench.process import Crashed, Hung
from bench.score import Score

IS_LONG = True


def functions_with_rows(score: Score) -> set[str]:
    """Those that some row enters, be it through another function."""
    return {goal["function"] for goal in score.report.get("goals", []) if goal["status"] == "covered"} & score.functions


def summary(label: str, scores: list[Score]) -> list[object]:
    failures = [type(score.failure) for score in scores if score.failure]
    crashes, hangs = failures.count(Crashed), failures.count(Hung)
    functions = sum(len(score.functions) for score in scores)
    return [
        label,
        len(scores),
        crashes,
        hangs,
        len(failures) - crashes - hangs,
        sum(score.report.get("mismatches", 0) for score in scores),
        functions,
        percent(sum(len(functions_with_rows(score)) for score in scores), functions),
        percent(sum(score.taken for score in scores), sum(score.total for score in scores)),
        sum(score.cost.cpu_s for score in scores),
    ]


def trouble(score: Score) -> str:
    if score.failure:
        return str(score.failure)
    mismatches, rowless = score.report["mismatches"], sorted(score.functions - functions_with_rows(score))
    notes = [f"{mismatches} mismatches"] * bool(mismatches) + [f"no rows for {' '.join(rowless)}"] * bool(rowless)
    return "; ".join(notes)


def measure(bench: Bench) -> None:
    scores = bench.scores(bench.chosen(units.unseen()))
    kinds = sorted({score.unit.kind for score in scores})
    table(
        ["Source", "Files", "Panics or crashes", "Hangs", "Other failures", "Mismatches"]
        + ["Functions", "With rows", "Branches taken", "CPU seconds"],
        [*(summary(kind, [s for s in scores if s.unit.kind == kind]) for kind in kinds), summary("all", scores)],
    )
    if troubled := [[score.unit.name, trouble(score)] for score in scores if trouble(score)]:
        table(["Unit", "Trouble"], troubled)
