"""MC/DC, boundaries and seeded faults on the corpus."""

import re
from concurrent.futures import ThreadPoolExecutor

from bench import faults
from bench.context import Bench
from bench.markdown import paragraph, percent, table
from bench.process import output
from bench.score import Score
from bench.units import spread

IS_LONG = True
COMPILED = 150


def measured(bench: Bench, score: Score, criterion: str) -> tuple[int, int]:
    """What `dtl test` counts for the rows that pass."""
    text = output([bench.dtl, "test", "t.dtl", "--criterion", criterion], score.folder)
    counts = re.search(rf"^  {criterion} .* (\d+) of +(\d+) ", text, re.MULTILINE)
    return (int(counts[1]), int(counts[2])) if counts else (0, 0)


def generated(bench: Bench, criterion: str) -> list[Score]:
    return bench.scores(bench.corpus, "--fewest", "--criterion", criterion)


def cost(criterion: str, scores: list[Score]) -> list[object]:
    return [f"`{criterion}`", sum(score.rows for score in scores), sum(score.cost.cpu_s for score in scores)]


def probe_row(bench: Bench, criterion: str, judged_by: str) -> list[object]:
    scores = generated(bench, criterion)
    covered, total = map(sum, zip(*(measured(bench, score, judged_by) for score in scores), strict=True))
    return [*cost(criterion, scores), f"`{judged_by}`", total, percent(covered, total)]


def fault_row(bench: Bench, criterion: str) -> list[object]:
    scores = generated(bench, criterion)
    seeded = [fault for score in scores for fault in faults.seed(bench.dtl, score.folder / "t.dtl", score.unit.source)]
    sample = spread(seeded, COMPILED)
    with ThreadPoolExecutor(bench.options.jobs) as pool:
        compiled = list(pool.map(lambda fault: faults.is_caught_when_compiled(bench.dtl, fault), sample))
    return [
        *cost(criterion, scores),
        len(seeded),
        percent(sum(fault.is_caught for fault in seeded), len(seeded)),
        percent(sum(fault.verdict in ("fails", "hangs") for fault in seeded), len(seeded)),
        f"{sum(compiled)} of {len(sample)}",
        sum(fault.is_caught != is_caught for fault, is_caught in zip(sample, compiled, strict=True)),
    ]


def measure(bench: Bench) -> None:
    header = ["`--criterion`", "Rows", "CPU seconds"]
    table(
        [*header, "Judged by", "Conditions or edges", "Covered"],
        [probe_row(bench, own, judge) for judge in ("mcdc", "boundary") for own in ("branch", judge)],
    )
    table(
        [*header, "Faults", "Caught", "Without `--sanitize`", "Caught when compiled", "Verdicts that differ"],
        [fault_row(bench, criterion) for criterion in ("branch", "branch,mutation")],
    )
    paragraph("Equivalent faults, which no row can catch, count as missed. The compiled ones are an even spread.")
