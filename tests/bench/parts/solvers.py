"""Branches taken on the small cases, by solver."""

from bench.context import Bench
from bench.markdown import percent, table
from bench.units import cases

KINDS = ("scalar", "memory", "environment")


def measure(bench: Bench) -> None:
    rows = []
    for solver in ("z3", "cvc5", "cvc4", "none"):
        scores = bench.scores(cases(*KINDS), "--solver", solver)
        groups = [[score for score in scores if score.unit.kind == kind] for kind in KINDS]
        shares = [percent(sum(s.taken for s in group), sum(s.total for s in group)) for group in groups]
        rows.append([solver, *shares, sum(score.cost.cpu_s for score in scores)])
    table(["Solver", *KINDS, "CPU seconds"], rows)
