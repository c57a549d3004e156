"""The most time that a function takes, and the most memory that a unit does."""

from bench.context import Bench
from bench.markdown import table

SHOWN = 5


def measure(bench: Bench) -> None:
    scores = bench.scores(bench.corpus)
    functions = [
        (score.unit.name, function["name"], float(function["seconds"]))
        for score in scores
        for function in score.report.get("functions", [])
    ]
    table(["Unit", "Slowest functions", "Seconds"], sorted(functions, key=lambda function: -function[2])[:SHOWN])
    largest = sorted(scores, key=lambda score: -score.cost.peak_mb)[:SHOWN]
    table(["Unit", "Largest process with one worker, MB"], ([s.unit.name, round(s.cost.peak_mb)] for s in largest))
